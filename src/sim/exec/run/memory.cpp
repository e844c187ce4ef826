#include "sim/exec/run/memory.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>
#include "sim/exec/run/bounds.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/grid.hpp"

namespace cujit::sim {
namespace {

/// Valid addresses [begin, begin + size), which lie at `host` for lane 0.
struct Window {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  std::uint64_t host = 0;
  std::uint64_t lane_stride = 0;

  [[nodiscard]] bool holds(std::uint64_t address, unsigned bytes) const {
    return size >= bytes && address - begin <= size - bytes;
  }
};

Space space_of(AccessMode mode, std::uint64_t address) {
  return mode.space == Space::generic ? space_at(address) : mode.space;
}

/// The block whose shared memory an access reaches, or null if it may not.
inline Block* owner_of(const Warp& warp, AccessMode mode, std::uint64_t address) {
  Block* const owner = warp.block.cluster.owner_of(static_cast<std::uint32_t>(address));
  const bool may_leave = mode.space == Space::generic || mode.is_of_cluster;
  return may_leave || owner == &warp.block ? owner : nullptr;
}

bool is_clustered(const Warp& warp) { return warp.block.cluster.blocks().size() > 1; }

/// The window that `address` would be in; it may be empty, or not hold it.
inline Window window_around(Warp& warp, const Instruction& instruction, unsigned lane,
                            AccessMode mode, std::uint64_t address) {
  const Space space = space_of(mode, address);
  const std::uint64_t begin = mode.space == Space::generic ? window_of(space) : 0;
  const auto host = [](const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
  if (space == Space::shared) {
    Block* const owner = owner_of(warp, mode, address);
    if (owner == nullptr) return {};
    return {begin + owner->shared_origin(), owner->shared_size(), host(owner->shared())};
  }
  if (space == Space::local) {
    if (mode.kind == AccessKind::atomic) return {};
    return {begin, warp.stack.stride(), host(warp.stack.memory(0)), warp.stack.stride()};
  }
  const auto parameters_at = [&](std::uint64_t start) -> Window {
    if (mode.kind != AccessKind::read) return {};
    return {start, warp.grid.parameters.size() * sizeof(CacheLine),
            host(warp.grid.parameters.data())};
  };
  if (space == Space::param) return parameters_at(begin);
  MemoryRange& range = cached_range(warp, instruction);
  // A range that ends too soon may have been freed by another worker, and allocated again.
  if (address < range.begin || address >= range.end || range.end - address < mode.size) {
    // `isspacep` calls these addresses global.
    if (space == Space::global && space_at(address) == Space::param) {
      return parameters_at(param_window);
    }
    range = warp.grid.find_range(address);
    if (warp.bounds != nullptr && range.begin != range.end) {
      warp.bounds->reached(warp.grid, describe_access(warp, lane, mode, address));
    }
  }
  if (mode.kind != AccessKind::read && !range.writable) return {};
  return {range.begin, range.end - range.begin, range.begin + range.shift};
}

/// The rank that a stray shared address was most likely meant for. It may lie before that memory.
std::uint32_t nearest_rank(std::uint64_t address) {
  return static_cast<std::uint32_t>(address + shared_offset_mask / 2) >> shared_offset_bits;
}

/// The fault for a shared address that no access reaches, and what is wrong with it.
std::pair<FaultKind, std::string> judge_shared(const Warp& warp, AccessMode mode,
                                               std::uint64_t address) {
  const std::uint64_t rank = address >> shared_offset_bits;
  const std::size_t blocks = warp.block.cluster.blocks().size();
  const bool stays = mode.space == Space::shared && !mode.is_of_cluster;
  FaultKind kind = FaultKind::illegal_address;
  if (blocks > 1 && rank != warp.block.rank && (stays || rank >= blocks))
    kind = stays ? FaultKind::illegal_instruction : FaultKind::trap;

  const std::uint64_t origin = warp.block.shared_origin();
  const std::uint32_t meant = nearest_rank(address);
  if (meant == warp.block.rank || blocks == 1) {
    return {kind, fmt::format("is outside the block's shared memory, which is {:#x} to {:#x}",
                              origin + reserved_shared_bytes, origin + warp.grid.shared_end)};
  }
  if (stays) {
    return {kind, fmt::format("is in the block of rank {}, and this instruction reaches only its "
                              "own, of rank {}",
                              meant, warp.block.rank)};
  }
  return {kind,
          meant >= blocks
              ? fmt::format("is in the block of rank {}, but the cluster has {}", meant, blocks)
              : fmt::format("is outside the shared memory of the block of rank {}", meant)};
}

[[noreturn, gnu::noinline]] void fault(Warp& warp, unsigned lane, AccessMode mode,
                                       std::uint64_t address) {
  const Space space = space_of(mode, address);
  const std::uint64_t offset = mode.space == Space::generic ? address - window_of(space) : address;
  if (warp.bounds != nullptr) {
    LaneAccess refused = describe_access(warp, lane, mode, address);
    // Findings count from the start of a block's memory.
    if (space == Space::shared && nearest_rank(offset) < warp.block.cluster.blocks().size())
      refused.address =
          static_cast<std::uint32_t>(offset - (nearest_rank(offset) << shared_offset_bits));
    report_refusal(warp, refused);
  }
  constexpr std::array verbs{"load from", "store to", "atomic on"};
  const std::string access = fmt::format(
      "{} {}-byte {} {} address {:#x}", mode.size == 8 ? "an" : "a", unsigned{mode.size},
      verbs[static_cast<std::size_t>(mode.kind)], name_of(space), offset);
  const auto trap = [&](FaultKind kind, std::string_view problem) {
    return Trap{kind, lane, fmt::format("{} {}", access, problem)};
  };
  if (mode.kind == AccessKind::atomic && (space == Space::local || space == Space::param)) {
    throw trap(FaultKind::invalid_address_space, "is in neither global nor shared memory");
  }
  if (address % mode.size != 0) throw trap(FaultKind::misaligned_address, "is misaligned");

  if (space == Space::shared) {
    const auto [kind, problem] = judge_shared(warp, mode, offset);
    throw trap(kind, problem);
  }
  std::string problem = "is outside every allocation that this device can access";
  if (space == Space::local) {
    problem = "is outside the thread's stack";
  } else if (space == Space::param) {
    problem = mode.kind == AccessKind::read ? "is outside the kernel's parameters"
                                            : "is in memory that is read-only";
  } else if (const MemoryRange range = warp.grid.find_range(address); range.end != range.begin) {
    problem = address + mode.size <= range.end
                  ? "is in memory that is read-only"
                  : fmt::format("runs past the end of the allocation at {:#x}", range.begin);
  }
  throw trap(FaultKind::illegal_address, problem);
}

/// Tells of the lanes' shared accesses, once for each block of the cluster that they reach.
void observe_by_owner(Warp& warp, AccessMode mode, Site site, Access access) {
  const std::uint64_t* const addresses = access.addresses;
  Addresses offsets;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    offsets[lane] = addresses[lane] & shared_offset_mask;
  for (LaneMask left = site.lanes; left != 0; left &= ~site.lanes) {
    const std::uint64_t first = addresses[first_lane(left)];
    site.lanes = left & lanes_where([&](unsigned lane) {
                   return (addresses[lane] ^ first) <= shared_offset_mask;
                 });
    const Block* const owner = owner_of(warp, mode, first);
    if (owner == nullptr) continue;
    access.addresses = offsets.data();
    access.owner = owner == &warp.block ? own_block : owner->index();
    warp.observer->access(site, access);
  }
}

/// Every block's variables lie at the same offsets.
void check_variables_of_cluster(Warp& warp, AccessMode mode, Addresses addresses) {
  for (std::uint64_t& address : addresses) {
    if (space_of(mode, address) != Space::shared) continue;
    const Block* const owner = owner_of(warp, mode, address);
    // Where there is none it faults, so it has not strayed.
    address = owner != nullptr ? address - owner->shared_origin() : address | shared_offset_mask;
  }
  check_variables(warp, mode, addresses);
}

[[gnu::noinline]] void observe(Warp& warp, const Instruction& instruction, AccessMode mode,
                               const Addresses& addresses, const std::byte* const* values) {
  const auto tell = [&](const Site& site, Space space, const Addresses& within) {
    if (space == Space::param) return;
    const Access access{space,     mode.kind,     mode.ordering, mode.scope,
                        mode.size, within.data(), values,        mode.overwrites};
    if (space == Space::shared && is_clustered(warp))
      return observe_by_owner(warp, mode, site, access);
    warp.observer->access(site, access);
  };
  if (mode.space != Space::generic) return tell(warp.site(instruction), mode.space, addresses);
  if (are_all_global(addresses)) return tell(warp.site(instruction), Space::global, addresses);
  for (LaneMask left = warp.mask; left != 0;) {
    const Space space = space_of(mode, addresses[first_lane(left)]);
    Site site = warp.site(instruction);
    site.lanes =
        left & lanes_where([&](unsigned i) { return space_of(mode, addresses[i]) == space; });
    left &= ~site.lanes;
    Addresses within = addresses;
    for (std::uint64_t& address : within) address -= window_of(space);
    tell(site, space, within);
  }
}

[[gnu::noinline]] void resolve_each(Warp& warp, const Instruction& instruction, AccessMode mode,
                                    const Addresses& addresses, Pointers& pointers) {
  for_each_lane(warp.mask, [&](unsigned lane) {
    pointers[lane] = resolve_lane(warp, instruction, lane, mode, addresses[lane]);
  });
}

inline void add_offset(const Warp& warp, AccessMode mode, Slot base, std::uint64_t offset,
                       std::uint64_t* __restrict addresses) {
  if (mode.is_wide) {
    // Hardware keeps only the low half of a shared or local address.
    const bool is_short = mode.space == Space::shared || mode.space == Space::local;
    const std::uint64_t kept = is_short ? 0xffff'ffff : ~std::uint64_t{0};
    const std::uint64_t* const row = warp.row<std::uint64_t>(base);
    for (unsigned lane = 0; lane < warp_size; ++lane) addresses[lane] = (row[lane] + offset) & kept;
  } else {
    const std::uint32_t* const row = warp.row<std::uint32_t>(base);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      addresses[lane] = row[lane] + static_cast<std::uint32_t>(offset);
    }
  }
}

/// Checks all lanes at once against the first one's window, which nearly always holds the rest.
inline void resolve_all(Warp& warp, const Instruction& instruction, AccessMode mode,
                        const Addresses& addresses, Pointers& pointers) {
  if (warp.bounds != nullptr && mode.space != Space::global) {
    is_clustered(warp) ? check_variables_of_cluster(warp, mode, addresses)
                       : check_variables(warp, mode, addresses);
  }
  const LaneMask mask = warp.mask;
  const std::uint64_t first = addresses[first_lane(mask)];
  const Window window = window_around(warp, instruction, first_lane(mask), mode, first);
  if (std::has_single_bit(mask) || !window.holds(first, mode.size)) {
    return resolve_each(warp, instruction, mode, addresses, pointers);
  }
  const std::uint64_t last = window.size - mode.size;
  const std::uint64_t low_bits = mode.size - 1U;
  auto* __restrict const out = reinterpret_cast<std::uint64_t*>(pointers.data());
  const auto check = [&](unsigned lane) {
    const std::uint64_t offset = addresses[lane] - window.begin;
    return (offset | (last - offset)) >> 63U | (addresses[lane] & low_bits);
  };
  std::uint64_t bad = 0;
  if (mask == all_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane) bad |= check(lane);
  } else {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      bad |= check(lane) & (0 - static_cast<std::uint64_t>((mask & lane_bit[lane]) != 0));
    }
  }
  if (bad != 0) return resolve_each(warp, instruction, mode, addresses, pointers);
  std::uint64_t shift = window.host - window.begin;
  for (unsigned lane = 0; lane < warp_size; ++lane, shift += window.lane_stride) {
    out[lane] = addresses[lane] + shift;
  }
}

inline std::uint64_t resolve_usual(Warp& warp, const Instruction& instruction, Slot base,
                                   Pointers& pointers, const std::byte* const* values) {
  const AccessMode mode = access_of(instruction);
  alignas(32) Addresses addresses;
  add_offset(warp, mode, base, displacement(warp, instruction), addresses.data());
  if (warp.observer != nullptr) observe(warp, instruction, mode, addresses, values);
  resolve_all(warp, instruction, mode, addresses, pointers);
  return addresses[first_lane(warp.mask)];
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,popcnt"),
  gnu::flatten]] std::uint64_t resolve_usual_wide(Warp& warp, const Instruction& instruction,
                                                  Slot base, Pointers& pointers,
                                                  const std::byte* const* values) {
  return resolve_usual(warp, instruction, base, pointers, values);
}
#endif

}  // namespace

void compute_addresses(const Warp& warp, AccessMode mode, Slot base, std::uint64_t offset,
                       Addresses& addresses) {
  add_offset(warp, mode, base, offset, addresses.data());
}

void resolve(Warp& warp, const Instruction& instruction, AccessMode mode,
             const Addresses& addresses, Pointers& pointers, const std::byte* const* values) {
  if (warp.observer != nullptr) observe(warp, instruction, mode, addresses, values);
  resolve_all(warp, instruction, mode, addresses, pointers);
}

void resolve_unseen(Warp& warp, const Instruction& instruction, AccessMode mode,
                    const Addresses& addresses, Pointers& pointers) {
  resolve_all(warp, instruction, mode, addresses, pointers);
}

void copy_as_lane(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                  std::uint64_t address, std::span<std::byte> bytes) {
  const bool writes = mode.kind == AccessKind::write;
  const LaneMask all = std::exchange(warp.mask, lane_bit[lane]);
  Addresses addresses{};
  Pointers values{};
  Pointers places;
  for (std::size_t done = 0; done < bytes.size(); done += mode.size) {
    addresses[lane] = address + done;
    values[lane] = &bytes[done];
    resolve(warp, instruction, mode, addresses, places, writes ? values.data() : nullptr);
    std::memcpy((writes ? places : values)[lane], (writes ? values : places)[lane], mode.size);
  }
  warp.mask = all;
}

SharedPlace resolve_shared(Warp& warp, const Instruction& instruction, unsigned lane,
                           AccessMode mode, std::uint64_t address, std::uint64_t bytes) {
  if (space_of(mode, address) != Space::shared) {
    throw Trap{FaultKind::invalid_address_space, lane,
               fmt::format("{:#x} is not an address in shared memory", address)};
  }
  const auto within = static_cast<std::uint32_t>(address);
  const auto check = [&](std::uint64_t at) {
    resolve_lane(warp, instruction, lane, mode, at);
    if (warp.bounds == nullptr) return;
    Addresses addresses;
    addresses.fill(at);
    const LaneMask all = std::exchange(warp.mask, lane_bit[lane]);
    check_variables_of_cluster(warp, mode, addresses);
    warp.mask = all;
  };
  check(address);
  // The last bytes, or the first that are past the end.
  const std::uint64_t room = warp.block.shared_size() - (within & shared_offset_mask);
  if (bytes > mode.size) check(address + std::min(bytes - mode.size, room));
  return {warp.block.cluster.owner_of(within), within & shared_offset_mask};
}

std::span<std::byte> resolve_global(Warp& warp, const Instruction& instruction, unsigned lane,
                                    AccessKind kind, std::uint64_t address, std::uint64_t bytes) {
  AccessMode mode{.space = Space::global, .kind = kind, .size = 1};
  const Window window = window_around(warp, instruction, lane, mode, address);
  if (!window.holds(address, 1)) {
    mode.size = 16;
    fault(warp, lane, mode, address / 16 * 16);
  }
  const std::uint64_t offset = address - window.begin;
  return {reinterpret_cast<std::byte*>(window.host + offset),
          std::min(bytes, window.size - offset)};
}

std::uint64_t resolve(Warp& warp, const Instruction& instruction, Slot base, Pointers& pointers,
                      const std::byte* const* values) {
#ifdef __x86_64__
  static const bool is_wide = has_wide_vectors();
  if (is_wide) return resolve_usual_wide(warp, instruction, base, pointers, values);
#endif
  return resolve_usual(warp, instruction, base, pointers, values);
}

CUJIT_ALSO_WIDE void observe_usual(Warp& warp, const Instruction& instruction, const void* values) {
  const AccessMode mode = access_of(instruction);
  alignas(32) Addresses addresses;
  add_offset(warp, mode, instruction.operands[0], displacement(warp, instruction),
             addresses.data());
  if (values == nullptr) return observe(warp, instruction, mode, addresses, nullptr);
  std::array<const std::byte*, warp_size> each;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    each[lane] = static_cast<const std::byte*>(values) + lane * mode.size;
  }
  observe(warp, instruction, mode, addresses, each.data());
}

std::byte* try_resolve(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                       std::uint64_t address) {
  const Window window = window_around(warp, instruction, lane, mode, address);
  if (!window.holds(address, mode.size)) return nullptr;
  return reinterpret_cast<std::byte*>(window.host + (address - window.begin) +
                                      lane * window.lane_stride);
}

std::byte* resolve_lane(Warp& warp, const Instruction& instruction, unsigned lane, AccessMode mode,
                        std::uint64_t address) {
  std::byte* const pointer = try_resolve(warp, instruction, lane, mode, address);
  if (pointer == nullptr || (address & (mode.size - 1U)) != 0) fault(warp, lane, mode, address);
  return pointer;
}

}  // namespace cujit::sim
