#include "sim/exec/matrix/tensor_core.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "sim/exec/matrix/exponents.hpp"
#include "sim/exec/matrix/tiles.hpp"
#include "sim/exec/matrix/twin.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;

// Eight rows, as with Words.
using Floats [[gnu::vector_size(32)]] = float;
using Ints [[gnu::vector_size(32)]] = std::int32_t;
using Shorts [[gnu::vector_size(32)]] = std::int16_t;

constexpr uint32_t float_nan = 0x7fff'ffff;
constexpr int lowest_alignment = -133;
// With the largest exponent between these, floats hold every product that counts, and the sum.
constexpr int lowest_in_floats = -100;
constexpr int highest_in_floats = 120;

/// One column of B.
struct Column {
  const float* values;
  const uint32_t* exponents;
  std::size_t stride;
};

int fraction_bits(const Summation& summation) { return summation.is_short ? 13 : 25; }
int least_of_addend(const Summation& summation) {
  return summation.addend == Type::f16 ? -14 : -126;
}
uint32_t kept_bits(const Summation& summation) { return summation.is_short ? ~0x3ffU : ~0U; }

float nearest_half(double value) {
  if (!std::isfinite(value) || value == 0) return static_cast<float>(value);
  const double unit = std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10);
  const double rounded = std::nearbyint(value / unit) * unit;
  return static_cast<float>(std::abs(rounded) < 0x1p16 ? rounded : rounded * HUGE_VAL);
}

/// One sum, whatever its operands.
[[gnu::noinline]] uint32_t sum_in_doubles(const Summation& summation, const Strip& a, unsigned row,
                                          const Column& b, uint32_t addend) {
  std::array<double, deepest_product + 1> terms{std::bit_cast<float>(addend)};
  double plain = terms[0];
  int largest = std::max(exponent_of(addend, least_of_addend(summation)), lowest_alignment);
  for (unsigned k = 0; k < summation.depth; ++k) {
    const int exponent = static_cast<std::int16_t>(a.exponents[k * strip_rows + row]);
    if (exponent == exponent_of_gap) continue;
    terms[k + 1] = double{a.values[k * strip_rows + row]} * b.values[k * b.stride];
    plain += terms[k + 1];
    largest = std::max(largest, exponent + static_cast<std::int16_t>(b.exponents[k * b.stride]));
  }
  if (std::isnan(plain)) return float_nan;
  if (std::isinf(plain)) return std::bit_cast<uint32_t>(static_cast<float>(plain));

  const double scale = std::ldexp(1.0, fraction_bits(summation) - largest);
  double sum = 0;
  for (unsigned i = 0; i <= summation.depth; ++i) sum += std::trunc(terms[i] * scale);
  sum /= scale;
  uint32_t bits = std::bit_cast<uint32_t>(nearest_half(sum));
  if (summation.type != Type::f16) {
    // Towards zero, except that an overflow is infinite.
    const auto nearest = static_cast<float>(sum);
    const bool grew = std::abs(nearest) > std::abs(sum) && std::abs(sum) < 0x1p128;
    bits = (std::bit_cast<uint32_t>(nearest) - (grew ? 1U : 0U)) & kept_bits(summation);
  }
  return bits << 1U == 0 ? 0 : bits;
}

/// The sums of eight rows, as they are worked out.
struct EightSums {
  Ints addend;
  Ints largest;
  Ints is_unusual;
  Floats scale;
  /// Of each half of the products. Together they may overflow.
  std::array<Ints, 2> parts;

  void align(const Summation& summation, const Ints& of_products) {
    const Ints exponent = (addend >> 23 & 0xff) - 127;
    const Ints least = Ints{} + least_of_addend(summation);
    largest = exponent > least ? exponent : least;
    largest = (addend & 0x7fff'ffff) == 0 ? Ints{} + exponent_of_zero : largest;
    largest = largest > of_products ? largest : of_products;
    is_unusual = (largest > highest_in_floats) |
                 ((largest < lowest_in_floats) & (largest > exponent_of_zero / 2));
    largest = (largest < lowest_in_floats) | is_unusual ? Ints{} : largest;
    scale = reinterpret_cast<Floats>((fraction_bits(summation) + 127 - largest) << 23);
    parts = {__builtin_convertvector(reinterpret_cast<Floats>(addend) * scale, Ints), Ints{}};
  }

  void finish(const Summation& summation, uint32_t* to) {
    const Words sum = reinterpret_cast<Words>(parts[0]) + reinterpret_cast<Words>(parts[1]);
    const auto total = reinterpret_cast<Ints>(sum);
    const auto size = reinterpret_cast<Ints>(total < 0 ? -sum : sum);
    is_unusual |= (((parts[0] ^ total) & (parts[1] ^ total)) | size) < 0;
    // Without the bit that decides the rounding, the nearest float is the one towards zero.
    const Floats cut = __builtin_convertvector(size & ~(size >> 24), Floats);
    const auto unit = reinterpret_cast<Floats>((largest + 127 - fraction_bits(summation)) << 23);
    auto bits = reinterpret_cast<Ints>(cut * unit);
    if (summation.type == Type::f16) {
      bits |= (__builtin_convertvector(cut, Ints) != size) & 1;
      // Adding this leaves no bit that a half lacks.
      const Ints power = bits & 0x7f80'0000;
      const auto shift =
          reinterpret_cast<Floats>(power < 113 << 23 ? Ints{} + (113 << 23) : power) * 0x1p13F;
      bits = reinterpret_cast<Ints>(reinterpret_cast<Floats>(bits) + shift - shift);
      bits = bits >= 143 << 23 ? Ints{} + 0x7f80'0000 : bits;
    } else {
      bits &= static_cast<std::int32_t>(kept_bits(summation));
    }
    bits |= total & (bits != 0) & std::numeric_limits<std::int32_t>::min();
    store_vector(to, bits);
  }
};

/// `exponents` has those of rows i and i + 8 of A in each word.
void add_float_column(const Summation& summation, const Strip& a, const Shorts* exponents,
                      const Column& b, uint32_t* sums) {
  const unsigned depth = summation.depth;
  Shorts largest = Shorts{} + 2 * exponent_of_zero;
#pragma GCC unroll 4
  for (unsigned k = 0; k < depth; ++k) {
    const Shorts sum = exponents[k] + reinterpret_cast<Shorts>(Words{} + b.exponents[k * b.stride]);
    largest = sum > largest ? sum : largest;
  }
  EightSums upper;
  EightSums lower;
  load_vector(upper.addend, sums);
  load_vector(lower.addend, sums + 8);
  upper.align(summation, reinterpret_cast<Ints>(reinterpret_cast<Words>(largest) << 16) >> 16);
  lower.align(summation, reinterpret_cast<Ints>(largest) >> 16);

  const auto* const rows = reinterpret_cast<const Floats*>(a.values.data());
  // An unusual sum is garbage here, and may wrap.
  const auto add = [&](Ints& to, const Floats& term) {
    to = reinterpret_cast<Ints>(reinterpret_cast<Words>(to) +
                                reinterpret_cast<Words>(__builtin_convertvector(term, Ints)));
  };
#pragma GCC unroll 2
  for (std::size_t k = 0; k < depth / 2; ++k) {
    for (std::size_t part = 0; part < 2; ++part) {
      const std::size_t at = k + part * (depth / 2);
      const float factor = b.values[at * b.stride];
      add(upper.parts[part], rows[2 * at] * factor * upper.scale);
      add(lower.parts[part], rows[2 * at + 1] * factor * lower.scale);
    }
  }
  upper.finish(summation, sums);
  lower.finish(summation, sums + 8);

  const auto any = std::bit_cast<std::array<std::uint64_t, 4>>(upper.is_unusual | lower.is_unusual);
  if ((any[0] | any[1] | any[2] | any[3]) == 0) return;
  const std::array<Ints, 4> kept{upper.is_unusual, lower.is_unusual, upper.addend, lower.addend};
  const auto words = std::bit_cast<std::array<uint32_t, 2 * strip_rows>>(kept);
  for (unsigned row = 0; row < strip_rows; ++row) {
    if (words[row] != 0) sums[row] = sum_in_doubles(summation, a, row, b, words[strip_rows + row]);
  }
}

/// Floats hold any sum of 64 products of bytes.
void add_integer_column(const Summation& summation, const Strip& a, const Column& b,
                        uint32_t* sums) {
  const auto* const rows = reinterpret_cast<const Floats*>(a.values.data());
  std::array<Floats, 4> totals{};
  for (std::size_t k = 0; k < summation.depth; k += 2) {
    for (std::size_t i = 0; i < 4; ++i)
      totals[i] += rows[2 * k + i] * b.values[(k + i / 2) * b.stride];
  }
  for (std::size_t half = 0; half < 2; ++half) {
    const auto products =
        reinterpret_cast<Words>(__builtin_convertvector(totals[half] + totals[half + 2], Ints));
    Words addend;
    load_vector(addend, sums + 8 * half);
    Words sum = addend + products;
    if (summation.saturates) {
      const auto overflow = reinterpret_cast<Ints>((addend ^ sum) & (products ^ sum));
      sum = overflow < 0 ? 0x7fff'ffffU + (addend >> 31) : sum;
    }
    store_vector(sums + 8 * half, sum);
  }
}

void add_columns(const Summation& given, const Strip& a, const Columns& b, uint32_t* sums) {
  const Summation summation = given;  // Which the sums then cannot alias.
  const std::size_t depth = summation.depth;
  Shorts exponents[deepest_product];
  const auto* const rows = reinterpret_cast<const Words*>(a.exponents.data());
  for (std::size_t k = 0; k < depth; ++k) {
    exponents[k] = reinterpret_cast<Shorts>((rows[2 * k] & 0xffffU) | rows[2 * k + 1] << 16);
  }
  for (std::size_t i = 0; i < b.count; ++i, sums += strip_rows) {
    const std::size_t first = b.is_by_rows ? i / 8 * 8 * b.height + i % 8 : i * b.height;
    const Column column{b.factors.values + first, b.factors.exponents + first,
                        b.is_by_rows ? 8U : 1U};
    if (summation.type == Type::s32) {
      add_integer_column(summation, a, column, sums);
    } else {
      add_float_column(summation, a, exponents, column, sums);
    }
  }
}

}  // namespace

void accumulate(const Summation& summation, const Strip& a, const Columns& b, uint32_t* sums) {
  run_vectorized<add_columns>(summation, a, b, sums);
}

void add_rounded(Type type, std::span<uint32_t> sums, const uint32_t* addends) {
  for (uint32_t& sum : sums) {
    const auto left = std::bit_cast<float>(sum);
    const auto right = std::bit_cast<float>(*addends++);
    const float total = type == Type::f16 ? nearest_half(double{left} + right) : left + right;
    sum = std::isnan(total) ? float_nan : std::bit_cast<uint32_t>(total);
  }
}

}  // namespace cujit::sim
