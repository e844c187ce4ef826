#pragma once

// Order between the tasks of streams and graphs.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/host_stack.hpp"

namespace cujit::sim::check {

/// A task's place in a chain of tasks that each follow the last. Tick 0 is before everything.
struct Moment {
  std::uint32_t chain = 0;
  std::uint32_t tick = 0;
};

/// A vector clock over chains. There are only as many as there were tasks with no order between
/// them at one time, however many streams and graph nodes come and go.
class WorkClock {
 public:
  [[nodiscard]] bool follows(Moment moment) const {
    return moment.tick <= (moment.chain < ticks_.size() ? ticks_[moment.chain] : 0);
  }
  void add(Moment moment) {
    if (ticks_.size() <= moment.chain) ticks_.resize(moment.chain + 1);
    ticks_[moment.chain] = std::max(ticks_[moment.chain], moment.tick);
  }
  void join(const WorkClock& other) {
    for (std::uint32_t chain = 0; const std::uint32_t tick : other.ticks_) add({chain++, tick});
  }

 private:
  std::vector<std::uint32_t> ticks_;
};

/// What the checks keep of a task.
struct Work {
  std::vector<std::shared_ptr<const Work>> after;  ///< Until it starts.
  WorkClock clock;  ///< All that comes before it; from its end on, itself too.
  Moment moment;
  std::uint32_t stream = 0;  ///< Its id, as in the trace; a graph node has 0.
  HostStack caller;
  bool is_done = false;
  /// Whether the host can learn of it through a flag in its memory.
  std::atomic<bool> tells_host = false;
  std::atomic<bool> is_stalled = false;
};

}  // namespace cujit::sim::check
