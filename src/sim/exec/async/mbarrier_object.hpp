#pragma once

#include <cstdint>
#include <string>

#include "sim/exec/observer.hpp"

namespace cujit::sim {

class Block;

/// The bytes of an `mbarrier`, which are opaque to programs. An arrival's token is a copy from just
/// before it.
struct MbarrierState {
  static constexpr std::uint32_t count_mask = 0xfffff;
  static constexpr std::uint32_t bytes_mask = 0x7fffff;

  std::uint64_t pending : 20;
  std::uint64_t expected : 20;
  std::uint64_t transfers
      : 23;  ///< Bytes still to come, modulo 2^23: they may come before expected.
  std::uint64_t phase : 1;
};

/// An `mbarrier` at a checked address.
struct Mbarrier {
  [[nodiscard]] MbarrierState& state() const;
  [[nodiscard]] PhaseBarrier name() const;
  /// Counts arrivals and bytes to come, modulo 2^32, and ends the phase if it then needs neither.
  void advance(std::uint32_t arrivals, std::uint32_t bytes) const;
  /// "its phase 0 still needs 2 of 128 arrivals"
  [[nodiscard]] std::string describe_need() const;

  Block* block = nullptr;
  std::uint32_t address = 0;
};

}  // namespace cujit::sim
