#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "sim/check/kernel/access_shape.hpp"
#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/race/race_shadow.hpp"
#include "sim/check/trial/launch_trial.hpp"

namespace cujit::sim::check {

/// An allocation that a launch uses.
struct Buffer {
  Buffer(std::shared_ptr<Region> used, Footprint* on_trial)
      : region{std::move(used)},
        footprint{on_trial},
        shadow{
            region->base, region->size,
            on_trial != nullptr ? RaceShadow::Kind::global_of_cluster : RaceShadow::Kind::global} {}

  [[nodiscard]] std::span<const Label> label() const {
    return {static_cast<const Label*>(region.get()), 1};
  }

  std::shared_ptr<Region> region;
  Footprint* footprint;
  RaceShadow shadow;
};

/// What a launch leaves in allocations for later work to be checked against, and its conflicts with
/// earlier work. `is_early` is for accesses that do not follow `griddepcontrol.wait`.
class GlobalUses {
 public:
  GlobalUses(const CheckedLaunch& launch, const LaunchView& view, LaunchFindings& findings,
             TrialShare* trial);

  /// Null if the address is in no allocation.
  Buffer* buffer_at(std::uint32_t location, std::uint64_t address) {
    Buffer* const buffer = recent_[location % recent_.size()].buffer;
    const bool is_right = buffer != nullptr &&
                          address - buffer->region->base < buffer->region->size &&
                          !buffer->region->is_freed;
    return is_right ? buffer : find_buffer(location, address);
  }

  /// Those of `lanes` for which none of the bytes is written.
  LaneMask unwritten(const Buffer& buffer, const Access& access, LaneMask lanes) const;
  [[nodiscard]] bool has_any_written(const Buffer& buffer, std::uint64_t address,
                                     std::uint64_t bytes) const;

  void add(Buffer& buffer, const Site& site, const Access& access, Shape shape, bool is_early);
  void add(Buffer& buffer, const Site& site, AccessKind kind, const AsyncAccess::Range& range,
           bool is_early);
  void fence(Scope scope);
  /// On trial, ends a cluster. Throws Mistrial if its uses conflict with any others.
  void merge();

 private:
  /// What an instruction needed last time.
  struct Recent {
    std::uint32_t location = UINT32_MAX;
    Buffer* buffer = nullptr;
  };

  Buffer* find_buffer(std::uint32_t location, std::uint64_t address);
  [[nodiscard]] std::unique_lock<std::mutex> lock(const Buffer& buffer) const;
  [[nodiscard]] Party party(const Site& site, AccessKind kind, unsigned size, unsigned lane) const;
  Use use_of(const Site& site, AccessKind kind, unsigned size, bool is_strong);
  void add_range(Buffer& buffer, const Use& use, std::uint64_t address, std::uint64_t bytes,
                 bool is_early);
  void signal_through(const Site& site, const Access& access, Region& region);
  [[nodiscard]] bool is_finding(const History::Conflict& conflict) const;
  template <class Describe>
  void report_conflicts(const Site& site, const Region& region, const Describe& later);

  Checks& checks_;
  Work& work_;
  const KernelNotes& kernel_;
  const LaunchView& view_;
  LaunchFindings& findings_;
  TrialShare* trial_;
  const bool finds_uninit_ = checks_.has(Check::uninit);
  const bool keeps_history_ = checks_.has(Check::stream) || checks_.has(Check::race);
  bool has_fenced_ = false;
  std::shared_ptr<Region> workspace_;
  std::unordered_map<const Region*, Buffer> buffers_;
  std::vector<Buffer*> in_use_;  ///< On trial, by the running cluster.
  std::array<Recent, 256> recent_{};
  std::unordered_set<std::uint32_t> described_;
  std::vector<History::Conflict> conflicts_;
};

}  // namespace cujit::sim::check
