#pragma once

// Floating-point arithmetic in integers, for any format and rounding. Each operation gives its
// result exactly, or with enough bits and a sticky last one, so that `encode` rounds only once.

#include "sim/exec/arithmetic/format.hpp"

namespace cujit::sim::arithmetic {

struct Real {
  enum Kind : U8 { finite, infinite, nan };

  Kind kind = finite;
  bool negative = false;
  int exponent = 0;  ///< The size is significand × 2^exponent.
  U128 significand = 0;

  [[nodiscard]] bool is_zero() const { return kind == finite && significand == 0; }
};

Real decode(const Format& format, U64 bits);

/// A NaN becomes the canonical one. `flush` zeroes what is below the normal range after rounding.
/// A format with no infinity saturates.
U64 encode(const Format& format, Real value, Rounding rounding, bool flush);

/// `rounding` decides the sign of an exact zero.
Real sum(Real a, Real b, Rounding rounding);
Real product(const Real& a, const Real& b);
Real quotient(Real a, Real b);
Real square_root(Real a);

}  // namespace cujit::sim::arithmetic
