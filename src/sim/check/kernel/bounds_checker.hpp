#pragma once

#include <mutex>
#include <optional>

#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/regions.hpp"

namespace cujit::sim::check {

/// The `memory` check of one launch. The engine finds the accesses, and this explains them.
class BoundsChecker final : public BoundsObserver {
 public:
  BoundsChecker(Checks& checks, const Work& work) : checks_{checks}, work_{work} {}

  void strayed(const LaunchView& view, const LaneAccess& access, const Extent& nearest) override;
  void refused(const LaunchView& view, const LaneAccess& access, const Extent& nearest) override;
  void reached(const LaunchView& view, const LaneAccess& access) override;

  /// Reports what it has found.
  void finish();

 private:
  struct First {
    std::uint64_t block = 0;
    std::shared_ptr<Region> region;
    Party party;
    std::uint64_t address = 0;
  };

  Checks& checks_;
  const Work& work_;
  std::mutex mutex_;
  LaunchFindings findings_;
  std::optional<std::pair<std::uint64_t, Finding>> fault_;  ///< With its block.
  std::map<std::uint64_t, First> first_uses_;               ///< By the allocation's address.
};

}  // namespace cujit::sim::check
