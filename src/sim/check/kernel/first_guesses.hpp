#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "sim/check/kernel/launch_findings.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {

/// The plain reads of a launch that give a compare-and-swap its first guess. The swap corrects a
/// stale one, so their races with atomics are no findings.
class FirstGuesses {
 public:
  void access(const LaunchView& view, const Site& site, const Access& access) {
    if (access.kind == AccessKind::atomic && read_.lanes != 0) follow_read(view, site, access);
    read_ = access.kind == AccessKind::read ? site : Site{};
    address_ = access.addresses[first_lane(site.lanes)];
  }

  [[nodiscard]] bool has(std::uint32_t read) const { return guesses_.contains(read); }
  /// A read is known for a guess only after it was made, so the finding of its race with an atomic
  /// may have to be taken back.
  void doubt(const LaunchFindings::Key& key, std::uint32_t read) { doubts_.try_emplace(key, read); }
  void withdraw_from(LaunchFindings& findings) const;

 private:
  void follow_read(const LaunchView& view, const Site& site, const Access& access);

  Site read_;  ///< The last access, if it was a read.
  std::uint64_t address_ = 0;
  std::set<std::pair<std::uint32_t, std::uint32_t>> examined_;  ///< Reads, each with an atomic.
  std::set<std::uint32_t> guesses_;
  std::map<LaunchFindings::Key, std::uint32_t> doubts_;
};

}  // namespace cujit::sim::check
