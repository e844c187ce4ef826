#pragma once

// Which finding comes up depends on the order of blocks, but that there is none does not, as long
// as no block reads what another writes. So a launch first runs on all threads, only to show that
// it is clean. At the first doubt all that it did is undone, and it runs again on one.

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <set>

#include "sim/check/kernel/kernel_checker.hpp"
#include "sim/check/trial/footprint.hpp"
#include "sim/exec/trial.hpp"

namespace cujit::sim::check {

class LaunchTrial;

/// One thread's part in it.
class TrialShare {
 public:
  explicit TrialShare(LaunchTrial& trial) : trial_{trial} {}

  /// A new one. `host` is where the allocation's bytes lie.
  Footprint& add_footprint(const std::shared_ptr<Region>& region, std::byte* host);
  /// Throws Mistrial once any thread has.
  void check_in() const;

 private:
  friend LaunchTrial;

  LaunchTrial& trial_;
  Arena arena_;
  std::deque<Footprint> footprints_;
};

class LaunchTrial final : public Trial {
 public:
  explicit LaunchTrial(const CheckedLaunch& launch) : launch_{launch} {}

  std::unique_ptr<Observer> make_observer() override;
  void end() override;

 private:
  friend TrialShare;

  void undo();

  CheckedLaunch launch_;
  std::mutex mutex_;
  std::set<Region*> regions_;
  std::vector<std::unique_ptr<TrialShare>> shares_;
};

inline void TrialShare::check_in() const {
  if (trial_.is_void.load(std::memory_order_relaxed)) throw Mistrial{};
}

}  // namespace cujit::sim::check
