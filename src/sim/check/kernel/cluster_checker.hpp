#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/check/async/async_checker.hpp"
#include "sim/check/kernel/divergence.hpp"
#include "sim/check/kernel/global_uses.hpp"
#include "sim/check/kernel/unwritten_values.hpp"
#include "sim/check/race/cluster_races.hpp"
#include "sim/check/race/shared_shadow.hpp"

namespace cujit::sim::check {

/// What the checkers of the clusters that one thread runs share.
struct LaunchState {
  LaunchState(const CheckedLaunch& launch, const LaunchView& of, TrialShare* trial);

  const LaunchView& view;
  const bool finds_uninit;
  const bool finds_races;
  const bool finds_divergence;
  const bool is_dependent;
  LaunchFindings findings;
  LaunchRaces races;
  GlobalUses global;
  std::vector<Label> shared_labels;
  Label all_shared;
  std::vector<std::unique_ptr<SharedShadow>> spare_shadows;
  std::optional<AsyncChecker::Setting> async;
};

/// The checks of one cluster. Its calls are the observer's, with the rank of the site's block.
class ClusterChecker {
 public:
  ClusterChecker(LaunchState& launch, std::uint32_t index);
  ClusterChecker(const ClusterChecker&) = delete;
  ClusterChecker& operator=(const ClusterChecker&) = delete;

  void block_begin(unsigned rank, std::uint64_t index);
  /// Gives whether it was the last.
  bool block_end();

  void access(unsigned rank, const Site& site, const Access& access);
  void fence(unsigned rank, const Site& site, Ordering ordering, Scope scope);
  void barrier_arrive(unsigned rank, const Site& site, unsigned barrier, unsigned threads,
                      bool is_aligned);
  void barrier_release(unsigned rank, unsigned barrier, std::uint32_t warps);
  void warp_operation(unsigned rank, const Site& site, const LaneMask* members, bool orders_memory);
  void shuffle(unsigned rank, const Site& site, const LaneMask* members,
               const std::uint32_t* origins);
  void exit(unsigned rank, const Site& site);
  UnwrittenValues& values(unsigned rank) { return blocks_[rank]->values; }

  void async_issue(unsigned rank, const Site& site, const AsyncAccess& access);
  // Only for the `race` check.
  void phase_init(unsigned rank, const Site& site, PhaseBarrier barrier);
  void phase_arrive(unsigned rank, const Site& site, PhaseBarrier barrier, Ordering ordering);
  void phase_complete(unsigned rank, std::uint32_t address);
  void phase_wait(unsigned rank, const Site& site, PhaseBarrier barrier);
  void async_wait(unsigned rank, const Site& site, const AsyncAccess& access);
  void async_signal(unsigned rank, const Site& site, const AsyncAccess& access,
                    PhaseBarrier barrier);
  void dependency_wait(unsigned rank, const Site& site) {
    races_.pass_dependency(group_of(rank, site));
  }

  AsyncChecker async;

 private:
  struct Block {
    Block(LaunchState& launch, std::uint64_t own);

    Divergence divergence;
    WrittenBytes written;
    UnwrittenValues values;
    std::unique_ptr<SharedShadow> shadow;
  };

  [[nodiscard]] unsigned warp_of(unsigned rank, const Site& site) const {
    return rank * launch_.races.shape.block_warps + site.warp;
  }
  [[nodiscard]] Group group_of(unsigned rank, const Site& site) const {
    return {warp_of(rank, site), site.lanes,
            (blocks_[rank]->divergence.live(site.warp) & ~site.lanes) == 0};
  }
  /// The rank of `block`, which may be `own_block`.
  [[nodiscard]] unsigned rank_of(std::uint64_t block, unsigned own) const {
    return block == own_block ? own : launch_.races.shape.place_of(block).rank;
  }
  bool is_early(unsigned warp, LaneMask lanes) {
    return launch_.is_dependent && !races_.follow_dependency(warp, lanes);
  }
  void access_shared(unsigned rank, const Site& site, const Access& access);
  void access_global(unsigned rank, const Site& site, const Access& access, Shape shape,
                     Buffer& buffer);
  /// Calls `visit(range, target, buffer)` for each range, cut to its memory.
  template <class Visit>
  void for_each_range(unsigned rank, const Site& site, const AsyncAccess& access,
                      const Visit& visit);
  void finish(unsigned rank, unsigned warp, const Site& site, const AsyncAccess& access);

  LaunchState& launch_;
  ClusterRaces races_;
  std::vector<std::unique_ptr<Block>> blocks_;  ///< By rank.
  unsigned live_blocks_ = 0;
};

}  // namespace cujit::sim::check
