#pragma once

// The address spaces, and how an instruction accesses them.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "sim/ptx/type.hpp"

namespace cujit::sim {

inline constexpr unsigned warp_size = 32;

/// Generic addresses of the spaces that are not host memory. Each window is 4 GiB, above every
/// address that a process can map.
inline constexpr std::uint64_t shared_window = 0x0001'0000'0000'0000;
inline constexpr std::uint64_t local_window = 0x0001'0001'0000'0000;
inline constexpr std::uint64_t param_window = 0x0001'0002'0000'0000;
inline constexpr std::uint64_t code_window = 0x0001'0003'0000'0000;
inline constexpr std::uint64_t function_spacing = 16;

/// What `cvta` adds to an address in `space`.
constexpr std::uint64_t window_of(Space space) {
  return space == Space::shared  ? shared_window
         : space == Space::local ? local_window
         : space == Space::param ? param_window
                                 : 0;
}

/// The space of a generic address.
constexpr Space space_at(std::uint64_t address) {
  for (const Space space : {Space::shared, Space::local, Space::param}) {
    if (address >> 32U == window_of(space) >> 32U) return space;
  }
  return Space::global;
}

constexpr std::uint64_t function_address(std::size_t index) {
  return code_window + index * function_spacing;
}

/// A shared address has the rank of its block in the cluster above these bits, as on hardware.
inline constexpr unsigned shared_offset_bits = 24;
inline constexpr std::uint32_t shared_offset_mask = (1U << shared_offset_bits) - 1;

/// The start of shared memory belongs to the system; cooperative groups keep scratch there.
inline constexpr std::uint32_t reserved_shared_bytes = 1024;

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

enum class AccessKind : std::uint8_t { read, write, atomic };

/// `weak` is an ordinary access; `volatile_` orders as `relaxed` does at system scope.
enum class Ordering : std::uint8_t { weak, volatile_, relaxed, acquire, release, acq_rel, seq_cst };

enum class Scope : std::uint8_t { block, cluster, device, system };

/// How an instruction accesses memory.
struct AccessMode {
  Space space : 3 = Space::generic;
  AccessKind kind : 2 = AccessKind::read;
  bool is_wide : 1 = true;  ///< Whether the address register has 64 bits.
  Scope scope : 2 = Scope::device;
  Ordering ordering : 6 = Ordering::weak;
  bool is_of_cluster : 1 = false;  ///< Whether a shared address may be another block's.
  bool overwrites : 1 = false;     ///< Whether an atomic may be the first to write its memory.
  std::uint8_t size = 0;           ///< Of the whole access, which is aligned to it: a power of two.
  std::uint8_t extra = 0;          ///< The opcode's own.

  [[nodiscard]] std::uint32_t pack() const { return std::bit_cast<std::uint32_t>(*this); }
};

}  // namespace cujit::sim
