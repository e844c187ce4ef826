#include "sim/exec/arithmetic/soft_float.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cujit::sim::arithmetic {
namespace {

constexpr Real not_a_number{Real::nan};

int length_of(U128 value) {
  const auto high = static_cast<U64>(value >> 64U);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<U64>(value));
}

/// Sets the last bit if any set bit is lost.
U128 shift_sticky(U128 value, int right) {
  if (right <= 0) return value << -right;
  if (right >= 128) return value != 0 ? 1 : 0;
  return value >> right | (value << (128 - right) != 0 ? 1 : 0);
}

void rescale(Real& value, int exponent) {
  value.significand = shift_sticky(value.significand, exponent - value.exponent);
  value.exponent = exponent;
}

void set_length(Real& value, int length) {
  rescale(value, value.exponent + length_of(value.significand) - length);
}

bool rounds_outward(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

/// The size of `value` as a whole number of 2^unit.
U64 round_to_unit(Real value, int unit, Rounding rounding) {
  rescale(value, unit - 2);
  const auto quarters = static_cast<U64>(value.significand);
  if (rounding == Rounding::nearest) return (quarters + 1 + (quarters >> 2U & 1U)) >> 2U;
  return (quarters + (rounds_outward(rounding, value.negative) ? 3 : 0)) >> 2U;
}

}  // namespace

Real decode(const Format& format, U64 bits) {
  const bool negative = (bits & format.sign()) != 0;
  const U64 magnitude = format.magnitude(bits);
  if (magnitude > format.max_finite()) {
    return {format.is_nan(bits) ? Real::nan : Real::infinite, negative};
  }
  const U64 binade = std::max<U64>(magnitude >> format.fraction_bits, 1);
  return {Real::finite, negative, static_cast<int>(binade) - format.bias() - format.fraction_bits,
          magnitude - (binade - 1) * format.min_normal()};
}

U64 encode(const Format& format, Real value, Rounding rounding, bool flush) {
  if (value.kind == Real::nan) return format.canonical_nan();
  const U64 sign = value.negative ? format.sign() : 0;
  const U64 largest = format.nan_count ? format.max_finite() : format.infinity();
  if (value.kind == Real::infinite) return sign | largest;
  if (value.is_zero()) return sign;

  const int lowest = 1 - format.bias();
  const int top = value.exponent + length_of(value.significand) - 1;
  if (flush && top < lowest) {
    const U64 rounded = round_to_unit(value, top - format.fraction_bits, rounding);
    if (top + 1 < lowest || rounded < 2 * format.min_normal()) return sign;
  }
  // The leading bit, and any carry out of the rounding, add to the exponent field.
  const int binade = std::max(top, lowest);
  const U128 magnitude = (U128{static_cast<U32>(binade - lowest)} << format.fraction_bits) +
                         round_to_unit(value, binade - format.fraction_bits, rounding);
  if (magnitude <= format.max_finite()) return sign | static_cast<U64>(magnitude);
  const bool outward = rounding == Rounding::nearest || rounds_outward(rounding, value.negative);
  return sign | (outward ? largest : format.max_finite());
}

Real sum(Real a, Real b, Rounding rounding) {
  if (a.kind == Real::nan || b.kind == Real::nan) return not_a_number;
  if (a.kind == Real::infinite)
    return b.kind == a.kind && b.negative != a.negative ? not_a_number : a;
  if (b.kind == Real::infinite) return b;
  if (a.is_zero() != b.is_zero()) return a.is_zero() ? b : a;

  set_length(a, 126);
  set_length(b, 126);
  if (std::pair{a.exponent, a.significand} < std::pair{b.exponent, b.significand}) std::swap(a, b);
  rescale(b, a.exponent);
  if (a.negative == b.negative) {
    a.significand += b.significand;
  } else {
    a.significand -= b.significand;
    if (a.is_zero()) a.negative = rounding == Rounding::down;
  }
  return a;
}

Real product(const Real& a, const Real& b) {
  const Real::Kind kind = std::max(a.kind, b.kind);
  if (kind == Real::infinite && (a.is_zero() || b.is_zero())) return not_a_number;
  return {kind, a.negative != b.negative, a.exponent + b.exponent, a.significand * b.significand};
}

Real quotient(Real a, Real b) {
  const bool negative = a.negative != b.negative;
  if (a.kind == Real::nan || b.kind == Real::nan) return not_a_number;
  if (b.kind == Real::infinite)
    return a.kind == b.kind ? not_a_number : Real{Real::finite, negative};
  if (a.is_zero() && b.is_zero()) return not_a_number;
  if (a.kind == Real::infinite || b.is_zero()) return {Real::infinite, negative};

  set_length(a, 126);
  const U128 whole = a.significand / b.significand;
  return {Real::finite, negative, a.exponent - b.exponent,
          whole | (whole * b.significand != a.significand ? 1 : 0)};
}

Real square_root(Real a) {
  if (a.is_zero()) return a;
  if (a.negative) return not_a_number;
  if (a.kind != Real::finite) return a;

  set_length(a, 120);
  if (a.exponent % 2 != 0) set_length(a, 121);
  // One Newton step from the host's estimate lands on the root's floor, or one above it.
  U128 root = static_cast<U64>(std::sqrt(static_cast<double>(a.significand)));
  root = (root + a.significand / root) / 2;
  if (root * root > a.significand) --root;
  return {Real::finite, false, a.exponent / 2, root | (root * root != a.significand ? 1 : 0)};
}

}  // namespace cujit::sim::arithmetic
