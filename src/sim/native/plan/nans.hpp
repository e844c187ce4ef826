#pragma once

// Every f32 result that is no number is one particular NaN on the GPU, and not on the host. Putting
// that right after each instruction would double its cost, so it waits until the bits matter.

#include <vector>

#include "sim/native/plan/flow.hpp"

namespace cujit::sim::native {

/// Whether the instruction treats all NaNs among its sources alike.
bool ignores_payloads(const ir::Instruction& step);

/// By register.
struct NanPlan {
  explicit NanPlan(const Flow& flow);

  [[nodiscard]] bool may_hold_any(std::uint32_t index) const {
    return is_computed[index] || is_unseen[index];
  }

  /// Only arithmetic sets it, so any NaN in it can stand for the GPU's.
  std::vector<bool> is_computed;
  /// Only arithmetic reads it, so it does not matter which NaN it holds.
  std::vector<bool> is_unseen;
};

}  // namespace cujit::sim::native
