#pragma once

// All that is decided about a routine before any code is emitted.
//
// Lanes in the lowest segment always run first, so while some run, the others are parked at later
// segments. A register can be kept in scalars unless it is set while parked lanes still need it.

#include <vector>

#include "sim/native/plan/flow.hpp"
#include "sim/native/plan/nans.hpp"
#include "sim/native/plan/shape.hpp"

namespace cujit::sim::native {

class Plan : public Flow {
 public:
  explicit Plan(const NativeRequest& request);

  [[nodiscard]] Shape shape_of(const ir::Value& value) const;
  /// As the instruction computes them. The registers that take them may be less exact.
  [[nodiscard]] Shape shape_of_results(const ir::Instruction& step) const;
  /// The segments at which lanes may be parked while `segment` runs, lowest first.
  [[nodiscard]] const std::vector<std::uint32_t>& parked_during(std::uint32_t segment) const {
    return parked_[segment];
  }
  /// Whether the instruction, which is in `segment`, must leave other lanes' `result` as it is.
  [[nodiscard]] bool merges(std::uint32_t segment, const ir::Instruction& step,
                            const ir::Value& result) const {
    return keeps_others(step, result) || parked_live_[segment].has(result.index()) ||
           function.registers[result.index()].is_pinned;
  }
  /// Whether the code from here on counts on the warp having all 32 lanes still.
  [[nodiscard]] bool needs_all_lanes(std::uint32_t segment) const {
    return segment < first_partial_;
  }
  /// Whether all 32 lanes run whenever any do.
  [[nodiscard]] bool is_full(std::uint32_t segment) const {
    return needs_all_lanes(segment) && parked_[segment].empty();
  }
  [[nodiscard]] bool has_every_live_lane(std::uint32_t segment, const ir::Instruction& step) const {
    return function.is_kernel && parked_[segment].empty() && step.guard == ir::always;
  }
  /// Whether the instruction extends an index that may overflow in some lanes.
  [[nodiscard]] bool may_overflow(const ir::Instruction& step, const ir::Value& source) const;
  /// The registers that running or parked lanes need, before the instruction at `position`.
  [[nodiscard]] std::vector<std::uint32_t> needed_at(std::uint32_t segment,
                                                     std::uint32_t position) const;

  const NativeRequest& request;
  const NanPlan nans{*this};
  std::vector<Shape> shapes;
  std::vector<bool> makes_address;
  std::vector<bool> is_proven;  ///< By position; see `prove_accesses`.
  /// Whether a register is kept in memory all along, or only saved when the code is left.
  std::vector<bool> is_resident;

 private:
  void find_addresses();
  void find_parking();
  bool update_shapes();
  void choose_residents();
  [[nodiscard]] bool diverges(const Segment& segment) const;

  std::vector<std::vector<std::uint32_t>> parked_;
  std::vector<RegisterSet> parked_live_;
  std::uint32_t first_partial_ = 0;
};

}  // namespace cujit::sim::native
