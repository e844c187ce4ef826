// mma and wmma.mma. Operands: members, then the registers of D, A, B and C, then any metadata.

#include <cmath>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/register_rows.hpp"
#include "sim/exec/matrix/tensor_core.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;

/// Eight registers of bytes, or of halves that are repeated to fill their strips.
constexpr std::size_t most_elements = 1024;
using ElementWords = std::array<uint32_t, most_elements>;

std::span<uint32_t> list_words(const Lanes& lanes, const Slot* slots, const ir::Fragment& fragment,
                               ElementWords& words) {
  const RegisterRows rows{lanes, slots, fragment};
  switch (size_of(fragment.type)) {
    case 1: rows.gather<std::uint8_t>(fragment, words.data()); break;
    case 2: rows.gather<std::uint16_t>(fragment, words.data()); break;
    default: rows.gather<uint32_t>(fragment, words.data());
  }
  return {words.data(), fragment.offsets.size()};
}

/// Hopper has no `mma` on 8-bit floats: it makes them halves, multiplies them in two steps from
/// zero, and then adds C.
void accumulate_as_halves(const Summation& summation, const Strip& a, Type type, Sparsity sparsity,
                          const Columns& b, uint32_t* sums) {
  std::array<uint32_t, 8 * strip_rows> products{};
  Strip part;
  for (const uint32_t columns : {0x3333'3333U, 0xcccc'ccccU}) {
    place_columns(a, type, summation.depth, sparsity, columns, part);
    accumulate({summation.type, summation.type, summation.depth}, part, b, products.data());
  }
  add_rounded(summation.type, {sums, products.size()}, products.data());
}

void multiply_in_warp(Lanes& lanes, const Instruction& instruction) {
  const auto& product = instruction.ir->detail<ir::Product>();
  const Slot* const d_slots = instruction.operands + 1;
  const Slot* const a_slots = d_slots + product.d.registers;
  const Slot* const b_slots = a_slots + product.a.registers;
  const Slot* const c_slots = b_slots + product.b.registers;
  const Sparsity sparsity{
      product.selector ? lanes.row<uint32_t>(c_slots[product.c.registers]) : nullptr,
      product.selector.value_or(0)};

  ElementWords words;
  ElementWords sum_words;
  FactorArray<most_elements> b;
  read_factors({.type = product.b.type, .as_half = true},
               list_words(lanes, b_slots, product.b, words), b.view());
  const std::span sums = list_words(lanes, c_slots, product.c, sum_words);
  if (product.c.type == Type::f16) widen_halves(sums);
  const std::span a_words = list_words(lanes, a_slots, product.a, words);

  const auto [m, n, k] = product.shape;
  const unsigned depth = k / product.steps;
  const Summation summation{product.d.type, product.c.type, depth, false, product.saturates};
  const std::size_t parts = sums.size() / (std::size_t{n} * strip_rows) * product.steps;
  const std::size_t stored = a_words.size() / parts;
  for (std::size_t part = 0; part < parts; ++part) {
    Strip a;
    read_factors({.type = product.a.type, .as_half = true}, a_words.subspan(part * stored, stored),
                 a.view());
    const std::size_t strip = part / product.steps;
    const std::size_t first = product.count == 1 ? part % product.steps * depth : strip * k * n;
    const Columns columns{{&b.values[first], &b.exponents[first]}, n, k};
    uint32_t* const to = &sums[strip * n * strip_rows];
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

  RegisterRows d;
  if (product.d.type == Type::f16) {
    narrow_halves(sums);
    d.scatter<std::uint16_t>(product.d, sums.data());
  } else {
    d.scatter<uint32_t>(product.d, sums.data());
  }
  d.store(lanes, d_slots, product.d);
}

/// A chain of fused multiply-adds along k. Lane 4 g + t has columns 2 t and 2 t + 1 of rows g and
/// g + 8 of the sums, and element t of each four along k of those rows of A and of column g of B.
void multiply_doubles(Lanes& lanes, const Instruction& instruction) {
  const auto& product = instruction.ir->detail<ir::Product>();
  const Slot* const d_slots = instruction.operands + 1;
  const Slot* const a_slots = d_slots + product.d.registers;
  const Slot* const b_slots = a_slots + product.a.registers;
  const Slot* const c_slots = b_slots + product.b.registers;
  const auto row = [&](Slot slot) {
    return reinterpret_cast<const double*>(lanes.row<double>(slot));
  };
  std::array<std::array<double, warp_size>, 4> sums;
  for (std::size_t i = 0; i < product.d.registers; ++i) {
    std::memcpy(sums[i].data(), row(c_slots[i]), sizeof sums[i]);
    for (std::size_t k = 0; k < product.shape.k; ++k) {
      const double* const a = row(a_slots[k / 4 * (product.shape.m / 8) + i / 2]) + k % 4;
      const double* const b = row(b_slots[k / 4]) + i % 2 * 4 + k % 4;
      const std::array columns{b[0], b[8], b[16], b[24]};
      for (std::size_t lane = 0; lane < warp_size; lane += 4) {
#pragma GCC unroll 1
        for (std::size_t t = 0; t < 4; ++t) {
          sums[i][lane + t] = std::fma(a[lane], columns[t], sums[i][lane + t]);
        }
      }
    }
  }
  for (std::size_t i = 0; i < product.d.registers; ++i) {
    RegisterRows::set_row(lanes, d_slots[i],
                          reinterpret_cast<const std::uint64_t*>(sums[i].data()));
  }
}

Choice choose_product(const ir::Instruction& step) {
  return step.type == Type::f64 ? vectorized<multiply_doubles>() : multiply_in_warp;
}

}  // namespace

void register_matrix(HandlerTable& table) { table.add(Opcode::multiply_matrices, choose_product); }

}  // namespace cujit::sim
