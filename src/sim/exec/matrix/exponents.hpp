#pragma once

#include <cstdint>

namespace cujit::sim {

// What marks the exponent of a factor that is out of the ordinary. These stay apart from the real
// ones when two are added.
inline constexpr int exponent_of_zero = -1000;
inline constexpr int exponent_of_gap = -999;  ///< In a sparse matrix; no zero has just this.
inline constexpr int exponent_of_special = 4000;

constexpr std::uint32_t in_both_halves(int exponent) {
  return (static_cast<std::uint32_t>(exponent) & 0xffffU) | static_cast<std::uint32_t>(exponent)
                                                                << 16U;
}

/// The exponent that a tensor core gives the float with these bits. Subnormals have `least`.
constexpr int exponent_of(std::uint32_t bits, int least) {
  const int exponent = static_cast<int>(bits >> 23U & 0xffU) - 127;
  const int oddity =
      (bits << 1U == 0 ? exponent_of_zero : 0) + (exponent == 128 ? exponent_of_special : 0);
  return (exponent < least ? least : exponent) + oddity;
}

}  // namespace cujit::sim
