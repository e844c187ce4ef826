#pragma once

// The exact bounds of shared and local variables, for a launch that has a BoundsObserver.

#include "sim/exec/run/memory.hpp"

namespace cujit::sim {

/// Of generic addresses.
inline bool are_all_global(const Addresses& addresses) {
  std::uint64_t bits = 0;
  for (const std::uint64_t address : addresses) bits |= address;
  return bits < shared_window;
}

/// `lane`'s part in the instruction that `warp` is executing.
LaneAccess describe_access(const Warp& warp, unsigned lane, AccessMode mode, std::uint64_t address);

/// Reports each executing lane whose access is in shared or local memory, but in no variable.
void check_variables(Warp& warp, AccessMode mode, const Addresses& addresses);

void report_refusal(const Warp& warp, const LaneAccess& access);

}  // namespace cujit::sim
