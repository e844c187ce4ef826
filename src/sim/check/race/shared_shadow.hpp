#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/race/race_shadow.hpp"

namespace cujit::sim::check {

/// The race shadow of a block's shared memory, which is cheap for as long as it is emptied often.
/// `__syncthreads` empties it. So does a phase that all its accesses come before, except that they
/// are kept aside for the warps that have yet to wait for that phase.
class SharedShadow {
 public:
  explicit SharedShadow(std::uint64_t size)
      : shadows_{RaceShadow{0, size, RaceShadow::Kind::shared},
                 RaceShadow{0, size, RaceShadow::Kind::shared}} {}

  void clear() {
    shadow().clear();
    ends_.clear();
    behind_ = 0;
  }

  RaceShadow& shadow() { return shadows_[current_]; }
  /// What else an access by `warp` has to be judged against, or null.
  RaceShadow* aside_for(unsigned warp) {
    if (warp >= warp_size || (behind_ >> warp & 1U) == 0) return nullptr;
    return &shadows_[1 - current_];
  }
  /// `warp`, which may be an agent, has added an access.
  void note(unsigned warp, std::uint32_t time) {
    if (warp >= ends_.size()) ends_.resize(warp + 1);
    ends_[warp] = time + 1;
  }

  // Only where the block is a cluster by itself.
  void complete(const void* barrier, const std::vector<Seen>& seen) {
    if (behind_ != 0 || seen.empty()) return;
    for (std::size_t warp = 0; warp < ends_.size(); ++warp) {
      if (ends_[warp] > seen[warp].all) return;
    }
    current_ = 1 - current_;
    clear();
    barrier_ = barrier;
    behind_ = live_;
  }
  /// All the lanes of a warp have waited.
  void pass(const void* barrier, unsigned warp) {
    if (barrier == barrier_) behind_ &= ~(1U << warp);
  }
  void start(unsigned warps) {
    clear();
    live_ = ~0U >> (warp_size - warps);
  }
  void retire(unsigned warp) {
    live_ &= ~(1U << warp);
    behind_ &= live_;
  }

 private:
  std::array<RaceShadow, 2> shadows_;
  unsigned current_ = 0;
  std::vector<std::uint32_t> ends_;  ///< By warp, just after its last access.
  const void* barrier_ = nullptr;
  std::uint32_t live_ = 0;  ///< A bit a warp, as is the next.
  std::uint32_t behind_ = 0;
};

}  // namespace cujit::sim::check
