// mma and wmma.mma. Operands: members, then the registers of D, A, B and C.
//
// The ISA leaves the order and rounding of a floating-point sum open. This one is a tensor core's:
// the products and C are aligned to the largest exponent, cut to a fixed width and added at once.

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/exec/arithmetic/soft_float.hpp"
#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/fragment.hpp"

namespace cujit::sim {
namespace {

using arithmetic::FormatId;
using ir::Product;
using ir::Shape;
using std::uint32_t;
using std::uint64_t;

constexpr std::size_t most_elements = 512;
constexpr int kept_fraction_bits = 25;
/// Below any product's, for a zero.
constexpr int no_exponent = -400;

/// Every type's values are doubles too.
struct Matrix {
  std::array<double, most_elements> values;
  std::array<int, most_elements> exponents;
};

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

double value_of(Type type, uint64_t bits) {
  const auto word = static_cast<uint32_t>(bits);
  switch (type) {
    case Type::f16: {
      const uint32_t sign = (word & 0x8000U) << 16U;
      const uint32_t special = (word & 0x7c00U) == 0x7c00U ? 0x7f80'0000U : 0;
      // The fields in a float's places give the value over 2^112.
      return std::bit_cast<float>(sign | special | (word & 0x7fffU) << 13U) * 0x1p112;
    }
    case Type::bf16: return std::bit_cast<float>(word << 16U);
    case Type::tf32: return std::bit_cast<float>(word & ~0x1fffU);
    case Type::f32: return std::bit_cast<float>(word);
    case Type::f64: return std::bit_cast<double>(bits);
    case Type::s8: return static_cast<std::int8_t>(word);
    case Type::s32: return static_cast<std::int32_t>(word);
    default: return word;
  }
}

void gather(const Lanes& lanes, const Fragment& fragment, const Slot* slots, Matrix& matrix) {
  const int least_exponent = fragment.type == Type::f16 ? -14 : -126;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    // Backwards, so that of an element that repeats, the first copy counts.
    for (unsigned element = fragment.elements; element-- > 0;) {
      const double value =
          value_of(fragment.type, get_element(lanes, slots, fragment.type, lane, element));
      const int exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52U & 0x7ffU) - 1023;
      const unsigned place = fragment.places[lane * fragment.elements + element];
      matrix.values[place] = value;
      matrix.exponents[place] =
          value == 0 ? no_exponent : std::clamp(exponent, least_exponent, 128);
    }
  }
}

uint64_t bits_of(const Product& product, double value) {
  const Type type = product.d.type;
  if (type == Type::f64) return std::bit_cast<uint64_t>(value);
  if (type == Type::s32) {
    using Limits = std::numeric_limits<std::int32_t>;
    if (product.saturates) value = std::clamp<double>(value, Limits::min(), Limits::max());
    return static_cast<uint32_t>(static_cast<std::int64_t>(value));
  }
  if (type == Type::f16) {
    return encode(format_of(FormatId::f16),
                  decode(format_of(FormatId::f64), std::bit_cast<uint64_t>(value)),
                  arithmetic::Rounding::nearest, false);
  }
  if (std::isnan(value)) return format_of(FormatId::f32).canonical_nan();
  // Towards zero, except that an overflow is infinite.
  const auto nearest = static_cast<float>(value);
  const bool grew = std::abs(nearest) > std::abs(value) && std::abs(value) < 0x1p128;
  return std::bit_cast<uint32_t>(nearest) - (grew ? 1U : 0U);
}

/// Adds a row of A times eight columns of B to eight elements of C.
void accumulate(const Product& product, const Matrix& a, unsigned a_row, const Matrix& b,
                unsigned b_start, Matrix& c, unsigned c_start) {
  constexpr unsigned width = 8;
  const Shape shape = product.shape;
  std::array<double, width> plain;
  std::array<int, width> largest;
  std::copy_n(&c.values[c_start], width, plain.begin());
  std::copy_n(&c.exponents[c_start], width, largest.begin());
  for (unsigned k = 0; k < shape.k; ++k) {
    const double* const values = &b.values[b_start + k * shape.n];
    const int* const exponents = &b.exponents[b_start + k * shape.n];
    for (unsigned j = 0; j < width; ++j) {
      plain[j] = std::fma(a.values[a_row + k], values[j], plain[j]);
      largest[j] = std::max(largest[j], a.exponents[a_row + k] + exponents[j]);
    }
  }
  if (product.d.type != Type::f16 && product.d.type != Type::f32) {
    std::copy_n(plain.begin(), width, &c.values[c_start]);
    return;
  }

  std::array<double, width> scale;
  std::array<double, width> sum;
  for (unsigned j = 0; j < width; ++j) {
    scale[j] = power_of_two(kept_fraction_bits - largest[j]);
    sum[j] = 0.0 + std::trunc(c.values[c_start + j] * scale[j]);
  }
  for (unsigned k = 0; k < shape.k; ++k) {
    const double* const values = &b.values[b_start + k * shape.n];
    for (unsigned j = 0; j < width; ++j)
      sum[j] += std::trunc(a.values[a_row + k] * values[j] * scale[j]);
  }
  for (unsigned j = 0; j < width; ++j) {
    c.values[c_start + j] = std::isfinite(plain[j]) ? sum[j] / scale[j] : plain[j];
  }
}

void multiply(Lanes& lanes, const Instruction& instruction) {
  const auto& product = instruction.ir->detail<Product>();
  const Slot* const d_slots = instruction.operands + 1;
  const Slot* const a_slots = d_slots + product.d.registers();
  const Slot* const b_slots = a_slots + product.a.registers();
  Matrix a;
  Matrix b;
  Matrix c;
  gather(lanes, product.a, a_slots, a);
  gather(lanes, product.b, b_slots, b);
  gather(lanes, product.c, b_slots + product.b.registers(), c);

  const auto [m, n, k] = product.shape;
  for (unsigned row = 0; row < product.count * m; ++row) {
    for (unsigned column = 0; column < n; column += 8) {
      accumulate(product, a, row * k, b, row / m * k * n + column, c, row * n + column);
    }
  }
  const Fragment& d = product.d;
  for_each_lane(lanes.mask, [&](unsigned lane) {
    for (unsigned element = 0; element < d.elements; ++element) {
      set_element(lanes, d_slots, d.type, lane, element,
                  bits_of(product, c.values[d.places[lane * d.elements + element]]));
    }
  });
}

}  // namespace

void register_matrix(HandlerTable& table) {
  table.add(Opcode::multiply_matrices, vectorized<multiply>());
}

}  // namespace cujit::sim
