#pragma once

// The `wgmma` operations that four warps have in flight.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

inline constexpr unsigned warps_in_group = 4;

/// One warp's part of one operation. Defined with the handlers.
struct Flight;

/// What 16 bits of a register are waiting to be set to.
struct Claim {
  Flight* flight = nullptr;
  std::uint32_t half = 0;   ///< Counting both of each of its results.
  bool is_in_wide = false;  ///< Whether the register has 64 bits.
};

/// A warp numbers its flights from 0 as it issues them.
struct FlightQueue {
  std::vector<std::shared_ptr<Flight>> flights;  ///< Not yet waited for, oldest first.
  std::uint64_t landed = 0;                      ///< The number of the oldest.
  std::vector<std::uint64_t> group_ends;         ///< Of the committed groups not yet waited for.
  std::uint64_t awaited = 0;  ///< How many it last needed all four to have issued.
  std::vector<Claim> claims;  ///< In the order of the rows.

  [[nodiscard]] std::uint64_t issued() const { return landed + flights.size(); }
};

using Warpgroup = std::array<FlightQueue, warps_in_group>;

}  // namespace cujit::sim
