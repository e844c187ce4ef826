#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

/// Which of a cluster's events must have happened before which. It is coarser than the race check's
/// order, and errs towards order: a warp is one thread, and any barrier or flag orders, whatever
/// its scope and semantics. It also follows what proxy fences have covered.
class WarpClocks {
 public:
  /// The warps are the first actors. The others each stand for the copies that signal one barrier.
  struct Moment {
    std::uint32_t actor = 0;
    std::uint32_t time = 0;
  };
  struct Clock {
    struct Times {
      std::uint32_t known = 0;
      std::uint32_t fenced = 0;  ///< A proxy fence lies between that time and this clock.
    };

    void join(const Clock& other);
    [[nodiscard]] Times of(std::uint32_t actor) const {
      return actor < times.size() ? times[actor] : Times{};
    }
    [[nodiscard]] bool follows(Moment moment) const {
      return moment.time <= of(moment.actor).known;
    }
    [[nodiscard]] bool has_fenced(Moment moment) const {
      return moment.time <= of(moment.actor).fenced;
    }

    std::vector<Times> times;
  };

  explicit WarpClocks(unsigned warps);

  [[nodiscard]] const Clock& of(unsigned warp) const { return warps_[warp].clock; }
  [[nodiscard]] Moment now(unsigned warp) const { return {warp, of(warp).times[warp].known}; }

  // A barrier is any number that tells it from the others.
  void arrive(unsigned warp, std::uint64_t barrier) { release(warp, barriers_[barrier].arrived); }
  void complete(std::uint64_t barrier);
  void wait(unsigned warp, std::uint64_t barrier) {
    warps_[warp].clock.join(barriers_[barrier].completed);
  }
  /// A copy ends for those who wait for the barrier's current phase.
  Moment signal(std::uint64_t barrier);

  /// A volatile or atomic access.
  void use_flag(unsigned warp, const Access& access);
  void fence(unsigned warp);
  void proxy_fence(unsigned warp);

 private:
  struct Warp {
    Clock clock;
    bool has_unfenced_atomic = false;
  };
  struct Barrier {
    Clock arrived;
    Clock completed;
    std::uint32_t actor = 0;
  };

  void release(unsigned warp, Clock& to);

  std::vector<Warp> warps_;
  std::unordered_map<std::uint64_t, Barrier> barriers_;
  Clock flags_;
  std::uint32_t actors_;
};

}  // namespace cujit::sim::check
