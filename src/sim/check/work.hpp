#pragma once

// Order between the tasks of streams and graphs.

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <optional>
#include "sim/check/host_stack.hpp"
#include "sim/check/work_clock.hpp"

namespace cujit::sim::check {

/// What the checks keep of a task.
struct Work {
  std::vector<std::shared_ptr<const Work>> after;  ///< Until it starts.
  WorkClock clock;  ///< All that comes before it; from its end on, itself too.
  /// For a dependent launch, until it ends: the one of `after` that it may overlap.
  std::shared_ptr<const Work> primary;
  /// And from its start, all that comes before its `griddepcontrol.wait`.
  std::optional<WorkClock> early_clock;
  WorkClock before;  ///< From a launch's end on: `clock` without itself.
  Moment moment;
  std::uint32_t last_chain = 0;  ///< Its own, or else that of the latest work before it.
  std::uint32_t stream = 0;      ///< Its id, as in the trace; a graph node has 0.
  HostStack caller;
  bool is_kernel = false;
  bool launches_dependents = false;
  bool is_done = false;
  /// Whether the host can learn of it through a flag in its memory.
  std::atomic<bool> tells_host = false;
  std::atomic<bool> is_stalled = false;
  /// A launch on trial has all allocations to itself.
  std::atomic<bool> is_on_trial = false;
};

}  // namespace cujit::sim::check
