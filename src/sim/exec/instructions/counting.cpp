// The handlers of probes. `Instruction::mode` is the first slot.

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/probes.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using AccessCosts = std::array<std::uint32_t, Probe::access_slots>;

constexpr unsigned sector_bytes = 32;
constexpr unsigned bank_count = 32;
constexpr unsigned bank_bytes = 4;

std::uint64_t* slots_of(Lanes& lanes, const Instruction& instruction) {
  return warp_of(lanes).counts->slots.data() + instruction.mode;
}

unsigned lanes_in(LaneMask mask) { return static_cast<unsigned>(std::popcount(mask)); }

std::uint64_t hash_to_64(std::uint64_t value) { return value * 0x9e37'79b9'7f4a'7c15U >> 58U; }

void count_reach(Lanes& lanes, const Instruction& instruction) {
  std::uint64_t* const slots = slots_of(lanes, instruction);
  ++slots[Probe::warps];
  slots[Probe::threads] += lanes_in(lanes.mask);
}

void count_branch(Lanes& lanes, const Instruction& instruction) {
  std::uint64_t* const slots = slots_of(lanes, instruction);
  const LaneMask taken = lanes.mask & lanes.predicate(instruction.operands[0]);
  ++slots[Probe::decisions];
  slots[Probe::splits] += taken != 0 && taken != lanes.mask ? 1 : 0;
  slots[Probe::taken] += lanes_in(taken);
  slots[Probe::passed] += lanes_in(lanes.mask & ~taken);
}

void count_cases(Lanes& lanes, const Instruction& instruction) {
  const std::vector<std::uint32_t>& arms = instruction.ir->detail<ir::Cases>().arms;
  const Source<std::uint32_t> indices{lanes, instruction.operands[0]};
  const LaneMask mask =
      lanes.mask & lanes_where([&](unsigned lane) { return indices[lane] < arms.size(); });
  if (mask == 0) return;
  std::uint64_t* const slots = slots_of(lanes, instruction);
  bool is_split = false;
  for_each_lane(mask, [&](unsigned lane) {
    ++slots[Probe::first_arm + arms[indices[lane]]];
    is_split |= arms[indices[lane]] != arms[indices[first_lane(mask)]];
  });
  ++slots[Probe::decisions];
  slots[Probe::splits] += is_split ? 1 : 0;
}

/// A request moves each aligned 32 bytes that any lane touches.
void add_global_costs(const Addresses& addresses, LaneMask mask, unsigned size,
                      AccessCosts& costs) {
  // A hash table of sectors, each with the bytes of it that are wanted.
  std::array<std::uint64_t, 64> sectors;
  std::array<std::uint32_t, 64> wanted;
  std::uint64_t used = 0;
  unsigned bytes = 0;
  const std::uint32_t span = size >= sector_bytes ? ~0U : (1U << size) - 1;
  for_each_lane(mask, [&](unsigned lane) {
    const std::uint64_t sector = addresses[lane] / sector_bytes;
    std::uint64_t at = hash_to_64(sector);
    while ((used >> at & 1U) != 0 && sectors[at] != sector) at = (at + 1) % sectors.size();
    const std::uint32_t before = (used >> at & 1U) != 0 ? wanted[at] : 0;
    used |= std::uint64_t{1} << at;
    sectors[at] = sector;
    wanted[at] = before | span << addresses[lane] % sector_bytes;
    bytes += wanted[at] != before ? size : 0;
  });
  const auto moved = static_cast<std::uint32_t>(std::popcount(used));
  costs[Probe::global] = 1;
  costs[Probe::sectors] = moved;
  costs[Probe::excess] = moved - std::min(moved, (bytes + sector_bytes - 1) / sector_bytes);
}

/// Lanes are served in groups that want up to 128 bytes. A group takes a turn for each different
/// word in its busiest bank, and every turn but the first is a conflict.
void add_shared_costs(const Addresses& addresses, LaneMask mask, unsigned size,
                      AccessCosts& costs) {
  const unsigned unit = std::max(size, bank_bytes);
  const unsigned group = bank_count * bank_bytes / unit;
  costs[Probe::shared] = 1;
  for (unsigned first = 0; first < warp_size; first += group) {
    std::array<LaneMask, bank_count> askers{};  // By bank, a lane for each different word.
    unsigned turns = 1;
    for_each_lane(mask & all_lanes >> (warp_size - group) << first, [&](unsigned lane) {
      const std::uint64_t word = addresses[lane] & ~std::uint64_t{unit - 1};
      LaneMask& others = askers[word / bank_bytes % bank_count];
      bool is_new = true;
      for_each_lane(others, [&](unsigned other) { is_new &= addresses[other] - word >= unit; });
      if (is_new) others |= lane_bit[lane];
      turns = std::max(turns, lanes_in(others));
    });
    costs[Probe::conflicts] += turns - 1;
  }
}

/// Gives whether all the lanes are in one space, and one block's part of it.
[[gnu::noinline]] bool find_costs(const Addresses& addresses, LaneMask mask, AccessMode mode,
                                  AccessCosts& costs) {
  costs = {};
  unsigned spaces = 0;
  for (; mask != 0; ++spaces) {
    Space space = mode.space;
    LaneMask within = mask;
    if (space == Space::generic) {
      space = space_at(addresses[first_lane(mask)]);
      within &= lanes_where([&](unsigned lane) { return space_at(addresses[lane]) == space; });
    }
    if (space == Space::shared) {
      // Each block of a cluster has banks of its own.
      const std::uint64_t first = addresses[first_lane(mask)];
      within &= lanes_where(
          [&](unsigned lane) { return (addresses[lane] ^ first) <= shared_offset_mask; });
    }
    mask &= ~within;
    if (space == Space::local) {
      costs[Probe::local_bytes] = lanes_in(within) * mode.size;
    } else if (space != Space::param && mode.kind == AccessKind::atomic) {
      costs[space == Space::global ? Probe::global : Probe::shared] += lanes_in(within);
    } else if (space == Space::global) {
      add_global_costs(addresses, within, mode.size, costs);
    } else if (space != Space::param) {
      add_shared_costs(addresses, within, mode.size, costs);
    }
  }
  return spaces == 1;
}

/// Operands: the address's base, of type A, and perhaps how many bytes each lane reads.
template <class A>
void count_access(Lanes& lanes, const Instruction& instruction) {
  const ir::Instruction& step = *instruction.ir;
  LaneMask mask = lanes.mask & step.variant;
  if (step.operands.size() > 1) {
    const Source<std::uint32_t> bytes{lanes, instruction.operands[1]};
    mask &= lanes_where([&](unsigned lane) { return bytes[lane] != 0; });
  }
  if (mask == 0) return;
  Warp& warp = warp_of(lanes);
  const AccessMode mode = step.access;
  const A* const bases = lanes.row<A>(instruction.operands[0]);
  const A origin = bases[first_lane(mask)];
  const auto offset = static_cast<A>(displacement(warp, instruction));
  const A first = origin + offset;

  // Costs stay the same when all addresses move by a sector, or in shared memory by a word.
  const Space space = mode.space == Space::generic ? space_at(first) : mode.space;
  const std::uint64_t phase = first & (space == Space::global ? sector_bytes - 1 : bank_bytes - 1);
  const std::uint64_t is_atomic = mode.kind == AccessKind::atomic ? 1 : 0;
  const std::uint64_t key = std::uint64_t{mask} << 32U | std::uint64_t{mode.size} << 24U |
                            static_cast<std::uint64_t>(space) << 20U | is_atomic << 16U |
                            sizeof(A) << 8U | phase;
  // Accesses through one register, as those of an unrolled loop are, share an entry.
  const std::uint64_t row = instruction.operands[0].offset() / sizeof(Row<A>);
  WorkerCounts::Pattern& pattern = warp.counts->patterns[(row + hash_to_64(key)) % 64];
  A* const distances = reinterpret_cast<A*>(pattern.distances.data());
  A differences = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    differences |= distances[lane] ^ (bases[lane] - origin);
  }
  if (differences != 0 || pattern.key != key) {
    Addresses addresses;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      distances[lane] = bases[lane] - origin;
      addresses[lane] = static_cast<A>(bases[lane] + offset);
    }
    pattern.key = find_costs(addresses, mask, mode, pattern.costs) ? key : 0;
  }
  std::uint64_t* const slots = slots_of(lanes, instruction);
  for (std::size_t i = 0; i < Probe::access_slots; ++i) slots[i] += pattern.costs[i];
}

}  // namespace

Instruction assemble_probe(const Probe& probe) {
  const ir::Instruction& step = probe.step;
  Handler handler = vectorized<count_reach>();
  if (probe.kind == Probe::Kind::branch) handler = vectorized<count_branch>();
  if (probe.kind == Probe::Kind::cases) handler = count_cases;
  if (probe.kind == Probe::Kind::access) {
    handler = step.access.is_wide ? vectorized<count_access<std::uint64_t>>()
                                  : vectorized<count_access<std::uint32_t>>();
  }
  return {.handler = handler,
          .guard = {},
          .mode = probe.slot,
          .offset = step.offset,
          .symbol = step.symbol,
          .location = step.location,
          .ir = &step};
}

}  // namespace cujit::sim
