#pragma once

// Turns the addresses that lanes use into host pointers, or into a fault.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/exec/lanewise.hpp"
#include "sim/exec/observer.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

/// The `Instruction::mode` of one that accesses memory.
inline AccessMode access_of(const Instruction& instruction) {
  return std::bit_cast<AccessMode>(instruction.mode);
}

using Addresses = Row<std::uint64_t>;
using Pointers = std::array<std::byte*, warp_size>;

/// The constant part of an instruction's address.
inline std::uint64_t displacement(const Warp& warp, const Instruction& instruction) {
  return static_cast<std::uint64_t>(instruction.offset) + warp.symbols[instruction.symbol];
}

/// The range that `instruction` used last, or that another did.
inline MemoryRange& cached_range(Warp& warp, const Instruction& instruction) {
  return warp.ranges[instruction.location % warp.ranges.size()];
}

/// Each lane's `base + offset`.
void compute_addresses(const Warp& warp, AccessMode mode, Slot base, std::uint64_t offset,
                       Addresses& addresses);

/// Where each executing lane's access lies in host memory. Tells the observer first, with the
/// `values` of a write. Throws Trap if an access is misaligned or out of bounds.
void resolve(Warp& warp, const Instruction& instruction, AccessMode mode,
             const Addresses& addresses, Pointers& pointers,
             const std::byte* const* values = nullptr);

/// The same for the usual instruction, whose address is `base` plus its displacement.
/// Gives the first executing lane's address.
std::uint64_t resolve(Warp& warp, const Instruction& instruction, Slot base, Pointers& pointers,
                      const std::byte* const* values = nullptr);

/// Tells the observer of a usual access that needs no `resolve`. `values` is the row that it
/// stores.
void observe_usual(Warp& warp, const Instruction& instruction, const void* values);

/// As the first `resolve`, for an access that the observer hears of in another way.
void resolve_unseen(Warp& warp, const Instruction& instruction, AccessMode mode,
                    const Addresses& addresses, Pointers& pointers);

/// Reads or writes `bytes` at `address`, in accesses of `mode.size` by one lane alone.
void copy_as_lane(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                  std::uint64_t address, std::span<std::byte> bytes);

struct SharedPlace {
  Block* block = nullptr;
  std::uint32_t address = 0;  ///< From the start of that block's memory.
};

/// Where one lane's `bytes` of the cluster's shared memory lie. They are a multiple of `mode.size`,
/// and aligned to it. Throws Trap.
SharedPlace resolve_shared(Warp& warp, const Instruction& instruction, unsigned lane,
                           AccessMode mode, std::uint64_t address, std::uint64_t bytes);

/// As many of one lane's `bytes` of global memory as lie together. Throws Trap if that is none.
std::span<std::byte> resolve_global(Warp& warp, const Instruction& instruction, unsigned lane,
                                    AccessKind kind, std::uint64_t address, std::uint64_t bytes);

/// One lane's access, unseen by the observer. Null if it is out of bounds.
std::byte* try_resolve(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                       std::uint64_t address);

/// The same, but throws Trap, also if it is misaligned.
std::byte* resolve_lane(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                        std::uint64_t address);

}  // namespace cujit::sim
