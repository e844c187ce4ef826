#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/async/hazards.hpp"

namespace cujit::sim::check {

/// The memory that a cluster's asynchronous operations are using. One ends only when it is waited
/// for, so whatever conflicts with it meanwhile has not waited.
class InFlight {
 public:
  explicit InFlight(Hazards& hazards) : hazards_{hazards} {}

  [[nodiscard]] bool is_empty() const { return count_ == 0; }
  void access(const Site& site, const Access& access);
  void issue(const Site& site, const AsyncAccess& access);
  /// For the lanes of `site`.
  void end(const Site& site, const AsyncAccess& access);

 private:
  using Range = AsyncAccess::Range;
  /// One side of an operation.
  struct Use {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::uint64_t owner = 0;  ///< 0 for global memory.
    AccessKind kind = AccessKind::read;
    bool is_proxied = false;
    Site site;
    std::vector<Range> ranges{};  ///< In order of address.

    [[nodiscard]] const Range* overlap(std::uint64_t address, std::uint64_t bytes) const;
  };

  std::vector<Use>& uses_of(Space space, AccessKind kind) {
    return uses_[space == Space::shared ? 0 : 1][kind == AccessKind::read ? 0 : 1];
  }
  /// Calls `visit(use)` for each that could conflict with `now`, by its bounds.
  template <class Visit>
  void for_each_rival(Space space, const Use& now, const Visit& visit);
  void report(Space space, const Use& old, const Range& range, const Use& now, const Range& own,
              unsigned size);

  Hazards& hazards_;
  std::array<std::array<std::vector<Use>, 2>, 2> uses_;
  std::size_t count_ = 0;
};

}  // namespace cujit::sim::check
