#pragma once

// What it takes for the host's float and double to give the GPU's bits. Nothing here branches, so
// that loops over it vectorise.

#include <cmath>
#include <limits>

#include "sim/exec/arithmetic/format.hpp"

namespace cujit::sim::arithmetic {

template <class T>
inline constexpr const Format& host_format =
    format_of(sizeof(T) == 4 ? FormatId::f32 : FormatId::f64);

template <class T>
T from_bits(U64 bits) {
  return std::bit_cast<T>(static_cast<Cell<T>>(bits));
}

/// `result`, with the hardware's NaN in place of the host's. A float has only one NaN.
template <class... Operands>
float with_gpu_nan(float result, Operands... /*operands*/) {
  return std::isnan(result) ? from_bits<float>(host_format<float>.canonical_nan()) : result;
}

/// A double takes the payload of the last NaN among `operands`.
template <class... Operands>
double with_gpu_nan(double result, Operands... operands) {
  constexpr const Format& format = host_format<double>;
  auto nan = from_bits<double>(format.sign() | format.infinity());
  ((nan = std::isnan(operands) ? operands : nan), ...);
  return std::isnan(result) ? from_bits<double>(to_cell(nan) | format.quiet_bit()) : result;
}

inline float flushed(float value) {
  return std::abs(value) < std::numeric_limits<float>::min() ? std::copysign(0.0F, value) : value;
}

/// What `.ftz` does to an operand that is not computed with.
inline float flush_operand(float value) { return with_gpu_nan(flushed(value)); }

/// What `.ftz` does to a result. The GPU rounds to full precision before it flushes, so the test is
/// on `doubled`, the same computation scaled by two.
inline float flush_result(float result, float doubled) {
  const bool tiny = std::abs(doubled) < 2 * std::numeric_limits<float>::min();
  return tiny ? std::copysign(0.0F, result) : result;
}

/// What `.sat` does.
inline float saturated(float value) {
  const float positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

/// Orders -0 below +0, and prefers a number to a NaN.
template <Op op, class T>
T extremum(T a, T b) {
  const Cell<T> equal = op == Op::min ? to_cell(a) | to_cell(b) : to_cell(a) & to_cell(b);
  const T unequal = (op == Op::min ? b < a : a < b) ? b : a;
  const T ordered = a == b ? from_bits<T>(equal) : unequal;
  return std::isnan(a) ? b : ordered;
}

/// a + b rounded to odd, so that rounding it again gives what rounding once would.
template <class T>
T sum_to_odd(T a, T b) {
  using C = Cell<T>;
  const T sum = a + b;
  const T b_part = sum - a;
  const T error = (a - (sum - b_part)) + (b - b_part);
  const C toward_zero = (to_cell(error) ^ to_cell(sum)) >> (width<T> - 1);
  return std::abs(error) > 0 ? from_bits<T>((to_cell(sum) - toward_zero) | 1U) : sum;
}

/// The low 16 bits as a float. The payload of a NaN is kept.
template <FormatId Id>
float widen(U32 bits) {
  if constexpr (Id == FormatId::bf16) {
    return from_bits<float>(bits << 16U);
  } else {
    const U32 magnitude = (bits & 0x7fffU) << 13U;
    const U32 finite = to_cell(from_bits<float>(magnitude) * 0x1p112F);
    const U32 special = magnitude >= 0x0f800000U ? 0x7f800000U : 0;
    return from_bits<float>((bits & 0x8000U) << 16U | finite | special);
  }
}

/// A host type whose range and precision hold the product of any two values of a 16-bit format.
template <FormatId Id>
using Roomy = std::conditional_t<Id == FormatId::f16, float, double>;

/// Rounds to nearest even, by adding a power of two whose last place is the result's.
template <FormatId Id>
U32 narrow(Roomy<Id> value) {
  using T = Roomy<Id>;
  using C = Cell<T>;
  constexpr const Format& from = host_format<T>;
  constexpr const Format& to = format_of(Id);
  constexpr int dropped = from.fraction_bits - to.fraction_bits;
  constexpr auto power = [](int exponent) {
    return static_cast<C>(from.bias() + exponent) << from.fraction_bits;
  };
  const T lowest = from_bits<T>(power(1 - to.bias()));
  const T overflow = from_bits<T>(power(to.bias() + 1));

  const T size = std::abs(value) < overflow ? std::abs(value) : overflow;
  const C binade = to_cell(size > lowest ? size : lowest) & static_cast<C>(from.infinity());
  const C magic = binade + (C{dropped} << from.fraction_bits);
  const C significand = to_cell(size + from_bits<T>(magic)) - magic;
  const C sign = to_cell(value) >> (width<T> - 16) & 0x8000U;
  const C bits = sign | (significand + ((binade - to_cell(lowest)) >> dropped));
  return static_cast<U32>(std::isnan(value) ? C{0x7fff} : bits);
}

/// For `Opcode::widen`.
Choice choose_widen(const ir::Instruction& step);

/// The handler of a half-precision instruction that has no modifier but `.rn`.
Handler plain_half_handler(FloatMode mode);

/// The handler of an f32 sum or product that does not round to nearest, or null.
Handler directed_handler(FloatMode mode);

}  // namespace cujit::sim::arithmetic
