#pragma once

#include <optional>

#include "sim/check/async/block_lives.hpp"
#include "sim/check/async/in_flight.hpp"
#include "sim/check/async/phase_counts.hpp"
#include "sim/check/async/proxy_fences.hpp"
#include "sim/check/race/stamp.hpp"

namespace cujit::sim::check {

/// What the `race` and `sync` checks find of one cluster beyond accesses in no order: missing waits
/// and proxy fences, wrong counts, and blocks that are not there. Its calls are the observer's,
/// with the rank of the site's block.
class AsyncChecker {
 public:
  struct Setting {
    Hazards hazards;
    const ClusterShape& shape;
    unsigned block_threads;
    std::uint64_t shared_bytes;
    bool finds_races;
    bool finds_counts;
    bool uses_async_proxy;
  };

  explicit AsyncChecker(Setting& setting);
  AsyncChecker(const AsyncChecker&) = delete;
  AsyncChecker& operator=(const AsyncChecker&) = delete;

  void access(unsigned rank, const Site& site, const Access& access) {
    if (!in_flight_.is_empty()) in_flight_.access(site, access);
    if (clocks_) follow_access(rank, site, access);
  }
  void fence(unsigned rank, const Site& site);
  void proxy_fence(unsigned rank, const Site& site);
  void barrier_arrive(unsigned rank, const Site& site, unsigned barrier);
  void barrier_release(unsigned rank, unsigned barrier, std::uint32_t warps);
  void exit(unsigned rank, const Site& site);

  void phase_init(unsigned rank, const Site& site, PhaseBarrier barrier);
  void phase_arrive(unsigned rank, const Site& site, PhaseBarrier barrier);
  void phase_complete(PhaseBarrier barrier);
  void phase_wait(unsigned rank, const Site& site, PhaseBarrier barrier);
  void endless_wait(unsigned rank, const Site& site, PhaseBarrier barrier, const std::string& need);

  void async_issue(unsigned rank, const Site& site, const AsyncAccess& access);
  void async_wait(unsigned rank, const Site& site, const AsyncAccess& access);
  void async_signal(unsigned rank, const Site& site, const AsyncAccess& access,
                    PhaseBarrier barrier);
  void tensor_map(unsigned rank, const Site& site, TensorMapEvent event, std::uint64_t address);

 private:
  [[nodiscard]] unsigned warp_of(unsigned rank, const Site& site) const {
    return rank * setting_.shape.block_warps + site.warp;
  }
  [[nodiscard]] unsigned rank_of(std::uint64_t block, unsigned own) const {
    return block == own_block ? own : setting_.shape.place_of(block).rank;
  }
  [[nodiscard]] std::uint64_t key_of(PhaseBarrier barrier) const;
  void follow_access(unsigned rank, const Site& site, const Access& access);

  Setting& setting_;
  InFlight in_flight_;
  PhaseCounts counts_;
  // Most kernels need none of these. The others use the first.
  std::optional<WarpClocks> clocks_;
  std::optional<ProxyFences> proxies_;
  std::optional<BlockLives> lives_;
};

}  // namespace cujit::sim::check
