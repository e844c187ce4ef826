// mma and wmma.mma.

#include <cmath>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/tiles.hpp"
#include "sim/ir/fragment.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;

/// The most that A, B or the strips of sums have.
constexpr std::size_t most_elements = 512;

/// Operands: members, then the registers of D, A, B and C, then any metadata.
struct ProductSlots {
  explicit ProductSlots(const Instruction& instruction)
      : product{instruction.ir->detail<ir::Product>()}, d{instruction.operands + 1} {}

  const ir::Product& product;
  const Slot* d;
  const Slot* a = d + product.d.registers;
  const Slot* b = a + product.a.registers;
  const Slot* c = b + product.b.registers;
};

/// Hopper has no `mma` on 8-bit floats: it makes them halves, multiplies them in two steps from
/// zero, and then adds C.
void accumulate_as_halves(const Summation& summation, const Strip& a, Type type, Sparsity sparsity,
                          const Columns& b, uint32_t* sums) {
  std::array<uint32_t, std::size_t{8} * strip_rows> products{};
  Strip part;
  for (const uint32_t columns : {0x3333'3333U, 0xcccc'ccccU}) {
    place_columns(a, type, summation.depth, sparsity, columns, part);
    accumulate({summation.type, summation.type, summation.depth}, part, b, products.data());
  }
  add_rounded(summation.type, {sums, products.size()}, products.data());
}

/// A register of B has 16 bytes of each of eight columns.
void read_columns(const Lanes& lanes, const ProductSlots& slots, Factors to) {
  const ir::Product& product = slots.product;
  const std::size_t chunks = product.shape.k * size_of(product.b.type) / 16;
  std::array<std::array<uint32_t, 4>, 64> columns;
  for (std::size_t i = 0; i < product.b.distinct; ++i) {
    const uint32_t* const row = lanes.row<uint32_t>(slots.b[i]);
    const std::size_t first = (i & ~(chunks - 1)) * 8 + (i & (chunks - 1));
    for (std::size_t g = 0; g < 8; ++g) std::memcpy(&columns[first + g * chunks], row + 4 * g, 16);
  }
  read_packed_factors({.type = product.b.type, .as_half = true}, columns.data(),
                      product.shape.k * product.shape.n, to);
}

void multiply_in_warp(Lanes& lanes, const Instruction& instruction) {
  const ProductSlots slots{instruction};
  const ir::Product& product = slots.product;
  const auto [m, n, k] = product.shape;
  const unsigned stored = product.selector ? k / 2 : k;
  const unsigned strips = (m + 8) / strip_rows;
  FactorArray<most_elements> b;
  read_columns(lanes, slots, b.view());

  alignas(32) std::array<uint32_t, most_elements> a_words;
  alignas(32) std::array<uint32_t, most_elements> sum_words;
  if (m < strip_rows) a_words = sum_words = {};
  for (unsigned i = 0; i < product.a.distinct; ++i) {
    spread_tile(lanes.row<uint32_t>(slots.a[i]),
                TilePlace::of_factor(i, size_of(product.a.type), m / 8, stored), a_words.data());
  }
  for (unsigned i = 0; i < product.c.registers; ++i) {
    spread_tile(lanes.row<uint32_t>(slots.c[i]),
                TilePlace::of_sum(i, size_of(product.c.type), m / 8, n), sum_words.data());
  }
  const std::span sums{sum_words.data(), std::size_t{strips} * n * strip_rows};
  if (product.c.type == Type::f16) widen_halves(sums);

  const Sparsity sparsity{
      product.selector ? lanes.row<uint32_t>(slots.c[product.c.registers]) : nullptr,
      product.selector.value_or(0)};
  const Summation summation{product.d.type, product.c.type, k / product.steps, false,
                            product.saturates};
  const std::size_t size = std::size_t{stored} / product.steps * strip_rows;
  for (std::size_t strip = 0; strip < strips; ++strip) {
    uint32_t* const to = &sums[strip * n * strip_rows];
    for (std::size_t step = 0; step < product.steps; ++step) {
      Strip a;
      read_factors({.type = product.a.type, .as_half = true},
                   {&a_words[(strip * product.steps + step) * size], size}, a.view());
      const std::size_t first = step * summation.depth;
      const Columns columns{{&b.values[first], &b.exponents[first]}, n, k};
      if (size_of(product.a.type) == 1 && is_float(product.a.type)) {
        accumulate_as_halves(summation, a, product.a.type, sparsity, columns, to);
      } else if (product.selector) {
        Strip placed;
        place_columns(a, product.a.type, k, sparsity, ~0U, placed);
        accumulate(summation, placed, columns, to);
      } else {
        accumulate(summation, a, columns, to);
      }
    }
  }

  if (product.d.type == Type::f16) narrow_halves(sums);
  for (unsigned i = 0; i < product.d.registers; ++i) {
    Row<uint32_t> row;
    collect_tile(sums.data(), TilePlace::of_sum(i, size_of(product.d.type), m / 8, n), row.data());
    set_row(lanes, slots.d[i], row.data());
  }
}

/// Calls `visit(lane, element, row, column)` for one of the four products of `multiply_in_quads`.
/// Its lanes are two fours, 16 apart, of which the second has the later rows, or columns of B.
template <class Visit>
void for_each_in_quad(unsigned quad, unsigned elements, Type type, bool is_by_rows, bool is_b,
                      Visit&& visit) {
  for (unsigned i = 0; i < 8; ++i) {
    for (unsigned element = 0; element < elements; ++element) {
      unsigned row = is_by_rows ? i % 4 : element;
      unsigned column = is_by_rows ? element : i % 4;
      if (type == Type::f32) {
        row = (i & 1U) + (element & 2U);
        column = (element & 5U) + (i & 2U);
      }
      (is_b ? column : row) += i / 4 * 4;
      visit(4 * quad + i % 4 + i / 4 * 16, element, row, column);
    }
  }
}

/// `mma.m8n8k4` on halves, which multiplies four pairs of matrices at once.
void multiply_in_quads(Lanes& lanes, const Instruction& instruction) {
  const ProductSlots slots{instruction};
  const ir::Product& product = slots.product;
  std::array<Row<uint32_t>, 8> results{};
  for (unsigned quad = 0; quad < 4; ++quad) {
    using Elements = std::array<uint32_t, std::size_t{8} * strip_rows>;
    const auto list = [&](const Slot* from, const ir::Fragment& fragment, bool is_by_rows) {
      const unsigned per_word = 4 / size_of(fragment.type);
      const bool is_b = from == slots.b;
      Elements words{};
      for_each_in_quad(quad, fragment.registers * per_word, fragment.type, is_by_rows, is_b,
                       [&](unsigned lane, unsigned i, unsigned row, unsigned column) {
                         words[column * (is_b ? 4 : strip_rows) + row] =
                             lanes.row<uint32_t>(from[i / per_word])[lane] >> i % per_word * 16;
                       });
      return words;
    };
    Strip a;
    Strip b;
    read_factors({}, list(slots.a, product.a, product.is_a_by_rows), a.view());
    read_factors({}, list(slots.b, product.b, product.is_b_by_rows), b.view());
    Elements sums = list(slots.c, product.c, true);
    if (product.c.type == Type::f16) widen_halves(sums);
    accumulate({product.d.type, product.c.type, 4}, a, {b.view(), 8, 4}, sums.data());
    if (product.d.type == Type::f16) narrow_halves(sums);
    const unsigned per_word = 4 / size_of(product.d.type);
    for_each_in_quad(quad, 8, product.d.type, true, false,
                     [&](unsigned lane, unsigned i, unsigned row, unsigned column) {
                       results[i / per_word][lane] |= sums[column * strip_rows + row]
                                                      << i % per_word * 16;
                     });
  }
  for (unsigned i = 0; i < product.d.registers; ++i) set_row(lanes, slots.d[i], results[i].data());
}

/// A chain of fused multiply-adds along k. Lane 4 g + t has columns 2 t and 2 t + 1 of rows g and
/// g + 8 of the sums, and element t of each four along k of those rows of A and of column g of B.
void multiply_doubles(Lanes& lanes, const Instruction& instruction) {
  using Doubles [[gnu::vector_size(32)]] = double;
  const ProductSlots slots{instruction};
  const ir::Product& product = slots.product;
  const auto row = [&](Slot slot) {
    return reinterpret_cast<const double*>(lanes.row<double>(slot));
  };
  Doubles results[4][8];
  for (std::size_t i = 0; i < product.d.registers; ++i) {
    Doubles sums[8];
    for (std::size_t g = 0; g < 8; ++g) load_vector(sums[g], row(slots.c[i]) + 4 * g);
    for (std::size_t k = 0; k < product.shape.k; ++k) {
      const double* const a = row(slots.a[k / 4 * (product.shape.m / 8) + i / 2]) + k % 4;
      const double* const b = row(slots.b[k / 4]) + i % 2 * 4 + k % 4;
      const Doubles columns{b[0], b[8], b[16], b[24]};
#pragma GCC unroll 8
      for (std::size_t g = 0; g < 8; ++g) {
        Doubles sum;
        for (int t = 0; t < 4; ++t) sum[t] = std::fma(a[4 * g], columns[t], sums[g][t]);
        sums[g] = sum;
      }
    }
    for (std::size_t g = 0; g < 8; ++g) results[i][g] = sums[g];
  }
  for (std::size_t i = 0; i < product.d.registers; ++i) {
    set_row(lanes, slots.d[i], reinterpret_cast<const std::uint64_t*>(results[i]));
  }
}

Choice choose_product(const ir::Instruction& step) {
  if (step.type == Type::f64) return vectorized<multiply_doubles>();
  return step.detail<ir::Product>().is_in_quads ? multiply_in_quads
                                                : vectorized<multiply_in_warp>();
}

}  // namespace

void register_matrix(HandlerTable& table) { table.add(Opcode::multiply_matrices, choose_product); }

}  // namespace cujit::sim
