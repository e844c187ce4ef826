#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/check/kernel/launch_findings.hpp"

namespace cujit::sim::check {

/// The `sync` check of one block.
///
/// Threads that have exited count as having arrived, so an early return is no finding. Threads
/// that went round a barrier or a warp operation are one. They are told apart by their last access:
/// if those that waited come to make it too, then it lies beyond the place that they waited at.
/// An early return from a device function is no finding either, whatever its caller goes on to do.
class Divergence {
 public:
  Divergence(const LaunchView& view, LaunchFindings& findings, std::uint64_t block);

  [[nodiscard]] LaneMask live(unsigned warp) const { return warps_[warp].live; }

  void access(const Site& site) {
    warps_[site.warp].last_access = site;
    if (!suspects_.empty()) check_suspects(site);
  }
  void exit(const Site& site);
  void barrier_arrive(const Site& site, unsigned barrier, unsigned threads, bool is_aligned);
  void barrier_release(unsigned barrier);
  void warp_operation(const Site& site, const LaneMask* members);
  void shuffle(const Site& site, const LaneMask* members, const std::uint32_t* origins);

 private:
  struct Warp {
    LaneMask present = 0;
    LaneMask live = 0;
    Site last_access{};  ///< Since its last barrier.
    Site leavers{};      ///< The last access of lanes that exited since its last warp operation.
  };
  struct Suspect {
    Site waiters;
    Site leavers;
    bool is_barrier = false;
    std::vector<std::uint32_t> beyond{};  ///< The locations at which an access confirms it.
  };

  void suspect(Suspect suspect);
  void check_suspects(const Site& site);
  [[nodiscard]] Party party(std::string action, const Site& site, bool is_running = false) const;

  const LaunchView& view_;
  LaunchFindings& findings_;
  std::uint64_t block_;
  std::vector<Warp> warps_;
  std::array<Site, 16> first_arrivals_{};  ///< At each barrier of the whole block.
  Site leavers_{};                         ///< As a warp's, but since the last barrier.
  std::vector<Suspect> suspects_;
};

}  // namespace cujit::sim::check
