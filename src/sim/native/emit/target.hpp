#pragma once

namespace cujit::sim::native {

/// What the host's CPU is good at.
struct Target {
  bool has_masks =
      false;  ///< AVX-512: masks in registers, scatters, and a rounding mode an instruction.
  bool has_halves = false;  ///< Conversions between f16 and f32.
};

}  // namespace cujit::sim::native
