// Loads and stores.
// In each handler, operands[0] is the address's base and the values follow.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

using Bytes16 [[gnu::vector_size(16)]] = uint64_t;

enum class Direction : std::uint8_t { load, store };

/// Copies in pieces of up to 16 bytes that no other thread sees in part, as on hardware: CUB's
/// scans rely on it to publish a flag with its value. `from` and `to` are aligned to the piece.
template <Direction Way, std::size_t Size>
void copy_whole(void* to, void* from) {
  if constexpr (Size > 16) {
    for (std::size_t i = 0; i < Size; i += 16) {
      copy_whole<Way, 16>(static_cast<std::byte*>(to) + i, static_cast<std::byte*>(from) + i);
    }
  } else if constexpr (Size == 16) {
    *static_cast<volatile Bytes16*>(to) = *static_cast<const volatile Bytes16*>(from);
  } else {
    using Narrow = std::conditional_t<Size == 1, std::uint8_t, std::uint16_t>;
    using Word =
        std::conditional_t<Size == 8, uint64_t, std::conditional_t<Size == 4, uint32_t, Narrow>>;
    Word& source = *static_cast<Word*>(from);
    Word& target = *static_cast<Word*>(to);
    if constexpr (Way == Direction::load) {
      target = std::atomic_ref{source}.load(std::memory_order_relaxed);
    } else {
      std::atomic_ref{target}.store(source, std::memory_order_relaxed);
    }
  }
}

/// `for_each_lane`, without the search for each next lane when all of them take part.
template <class Visit>
void for_each_lane_quickly(LaneMask mask, Visit&& visit) {
  if (mask != all_lanes) return for_each_lane(mask, visit);
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < warp_size; ++lane) visit(lane);
}

template <class T, unsigned Count>
struct alignas(sizeof(T) * Count) Vector {
  std::array<T, Count> elements;
};

template <class T, unsigned Count>
[[gnu::noinline]] void load(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  Pointers pointers;
  const uint64_t address = resolve(warp, instruction, instruction.operands[0], pointers);
  std::array<Cell<T>*, Count> rows;
  for (unsigned i = 0; i < Count; ++i) rows[i] = lanes.row<T>(instruction.operands[1 + i]);
  for_each_lane_quickly(lanes.mask, [&](unsigned lane) {
    Vector<T, Count> vector;
    copy_whole<Direction::load, sizeof vector>(&vector, pointers[lane]);
    for (unsigned i = 0; i < Count; ++i) rows[i][lane] = to_cell(vector.elements[i]);
  });
  if (instruction.ir->may_poll()) {
    std::atomic_thread_fence(std::memory_order_acquire);
    warp.note_poll(instruction, address, rows[0][first_lane(lanes.mask)]);
  }
}

template <class T, unsigned Count>
[[gnu::noinline]] void store(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  std::array<Vector<T, Count>, warp_size> vectors;
  for (unsigned i = 0; i < Count; ++i) {
    const Source<T> values{lanes, instruction.operands[1 + i]};
    for (unsigned lane = 0; lane < warp_size; ++lane) vectors[lane].elements[i] = values[lane];
  }
  Pointers values;
  for (unsigned lane = 0; warp.observer != nullptr && lane < warp_size; ++lane) {
    values[lane] = reinterpret_cast<std::byte*>(&vectors[lane]);
  }
  Pointers pointers;
  resolve(warp, instruction, instruction.operands[0], pointers, values.data());
  std::atomic_thread_fence(std::memory_order_release);
  for_each_lane_quickly(lanes.mask, [&](unsigned lane) {
    copy_whole<Direction::store, sizeof vectors[0]>(pointers[lane], &vectors[lane]);
  });
}

/// Where a whole warp's values lie side by side in one range of global memory, or null.
template <class T>
std::byte* contiguous_global(Warp& warp, const Instruction& instruction, bool writes) {
  if (warp.mask != all_lanes) return nullptr;
  const uint64_t* const bases = warp.row<uint64_t>(instruction.operands[0]);
  uint64_t gaps = 0;
  uint64_t expected = bases[0];
  for (unsigned lane = 0; lane < warp_size; ++lane, expected += sizeof(T)) {
    gaps |= bases[lane] ^ expected;
  }
  const uint64_t first = bases[0] + displacement(warp, instruction);
  const MemoryRange& range = cached_range(warp, instruction);
  const bool fits =
      first >= range.begin && first < range.end && range.end - first >= sizeof(Row<T>);
  const bool is_valid = fits && first % sizeof(T) == 0 && (range.writable || !writes);
  if (gaps != 0 || !is_valid) return nullptr;
  if (warp.observer != nullptr) {
    observe_usual(warp, instruction, writes ? warp.row<T>(instruction.operands[1]) : nullptr);
  }
  return reinterpret_cast<std::byte*>(first + range.shift);
}

/// Asks for what the next warps of the block are likely to want.
template <class T>
void prefetch_beyond(const std::byte* row) {
  for (std::size_t line = 0; line < sizeof(Row<T>); line += sizeof(CacheLine)) {
    __builtin_prefetch(row + 8 * sizeof(Row<T>) + line);
  }
}

template <class T>
void load_global(Lanes& lanes, const Instruction& instruction) {
  const std::byte* const from = contiguous_global<T>(warp_of(lanes), instruction, false);
  if (from == nullptr) return load<T, 1>(lanes, instruction);
  prefetch_beyond<T>(from);
  write_row(lanes, instruction.operands[1],
            [=](unsigned lane) { return reinterpret_cast<const T*>(from)[lane]; });
}

template <class T>
void store_global(Lanes& lanes, const Instruction& instruction) {
  std::byte* const to = contiguous_global<T>(warp_of(lanes), instruction, true);
  if (to == nullptr) return store<T, 1>(lanes, instruction);
  std::memcpy(to, lanes.row<T>(instruction.operands[1]), sizeof(Row<T>));
}

/// Moves a word a lane between a register and shared memory at addresses of type A. Tiled
/// algorithms mostly give neighbouring lanes the same word or the next, so it goes by groups of
/// lanes.
template <bool Stores, class A>
void move_shared_word(Lanes& lanes, const Instruction& instruction) {
  constexpr unsigned group = 8;
  constexpr Handler in_general = Stores ? store<uint32_t, 1> : load<uint32_t, 1>;
  Warp& warp = warp_of(lanes);
  if (warp.mask != all_lanes) return in_general(lanes, instruction);

  const auto offset =
      static_cast<uint32_t>(displacement(warp, instruction)) - warp.block.shared_origin();
  const A* const bases = warp.row<A>(instruction.operands[0]);
  SharedSlot slot{0, static_cast<uint32_t>(warp.block.shared_size())};
  if (warp.bounds != nullptr)
    slot = warp.grid.shared_slot(static_cast<uint32_t>(bases[0]) + offset);
  const uint32_t last = slot.end - 4;
  alignas(32) Row<uint32_t> addresses;
  uint32_t low = 0;
  uint32_t high = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    addresses[lane] = static_cast<uint32_t>(bases[lane]) + offset;
    low |= addresses[lane] - slot.begin;
    high |= last - addresses[lane];
  }
  if (((low | high) >> 31U | (low & 3U)) != 0) return in_general(lanes, instruction);

  using Words [[gnu::vector_size(4 * group)]] = uint32_t;
  using Pairs [[gnu::vector_size(4 * group)]] = uint64_t;
  const auto is_zero = [](const Words& words) {
    const auto pairs = reinterpret_cast<Pairs>(words);
    return (pairs[0] | pairs[1] | pairs[2] | pairs[3]) == 0;
  };
  std::byte* const shared = warp.block.shared();
  const auto word_at = [&](unsigned lane) {
    return reinterpret_cast<uint32_t*>(shared + addresses[lane]);
  };
  uint32_t* const values = warp.row<uint32_t>(instruction.operands[1]);
  if (warp.observer != nullptr) observe_usual(warp, instruction, Stores ? values : nullptr);
  for (unsigned first = 0; first < warp_size; first += group) {
    Words distances;
    std::memcpy(&distances, &addresses[first], sizeof distances);
    distances -= addresses[first];
    if (is_zero(distances ^ Words{0, 4, 8, 12, 16, 20, 24, 28})) {
      std::memcpy(Stores ? word_at(first) : values + first,
                  Stores ? values + first : word_at(first), sizeof(Words));
    } else if (!Stores && is_zero(distances)) {
      const Words same = Words{} + *word_at(first);
      std::memcpy(values + first, &same, sizeof same);
    } else {
      for (unsigned lane = first; lane < first + group; ++lane) {
        (Stores ? *word_at(lane) : values[lane]) = Stores ? values[lane] : *word_at(lane);
      }
    }
  }
}

template <class T, unsigned Count>
Handler general_handler(bool stores) {
  return stores ? store<std::make_unsigned_t<T>, Count> : load<T, Count>;
}

template <class A>
Handler shared_word_handler(bool stores) {
  return stores ? vectorized<move_shared_word<true, A>>()
                : vectorized<move_shared_word<false, A>>();
}

Choice choose_access(const ir::Instruction& step) {
  const AccessMode mode = step.access;
  const Type type = step.type;
  const unsigned count = mode.size / size_of(type);
  const bool stores = mode.kind == AccessKind::write;
  if (count == 1 && mode.ordering == Ordering::weak) {
    const bool may_be_global = mode.is_wide && window_of(mode.space) == 0;
    if (may_be_global && mode.size == 4) {
      return stores ? vectorized<store_global<uint32_t>>() : vectorized<load_global<uint32_t>>();
    }
    if (may_be_global && mode.size == 8) {
      return stores ? vectorized<store_global<uint64_t>>() : vectorized<load_global<uint64_t>>();
    }
    if (mode.space == Space::shared && mode.size == 4) {
      return mode.is_wide ? shared_word_handler<uint64_t>(stores)
                          : shared_word_handler<uint32_t>(stores);
    }
  }
  return for_storage_type(type, [=]<class T>(T) {
    switch (count) {
      case 1: return general_handler<T, 1>(stores);
      case 2: return general_handler<T, 2>(stores);
      case 4: return general_handler<T, 4>(stores);
      default: return general_handler<T, 8>(stores);
    }
  });
}

void whole_address(Lanes& lanes, const Instruction& instruction) {
  Addresses addresses;
  compute_addresses(warp_of(lanes), access_of(instruction), instruction.operands[0],
                    displacement(warp_of(lanes), instruction), addresses);
  blend_row(lanes.row<uint64_t>(instruction.operands[1]), addresses.data(), lanes.mask);
}

}  // namespace

void register_load_store(HandlerTable& table) {
  table.add({Opcode::load, Opcode::store}, choose_access);
  table.add(Opcode::whole_address, whole_address);
}

}  // namespace cujit::sim
