#include "sim/exec/async/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "sim/exec/instructions/atomic.hpp"
#include "sim/exec/run/block.hpp"

namespace cujit::sim {
namespace {

constexpr std::uint32_t piece_bytes = 16;

/// Calls `visit(shared address, offset in the row, bytes)` for the parts that swizzling makes of a
/// row. It exchanges pieces by the number of the 128-byte line that they are in.
template <class Visit>
void for_each_piece(const Transfer::Row& row, unsigned swizzle, const Visit& visit) {
  if (swizzle == 0) return visit(row.in_tile, 0U, row.bytes);
  const std::uint32_t mask = ((1U << swizzle) - 1) * piece_bytes;
  const auto swizzled = [mask](std::uint32_t address) { return address ^ (address >> 3U & mask); };
  std::uint32_t done = std::min(row.bytes, (0 - row.in_tile) % piece_bytes);
  if (done != 0) visit(swizzled(row.in_tile), 0U, done);
  for (; done + piece_bytes <= row.bytes; done += piece_bytes) {
    visit(swizzled(row.in_tile + done), done, piece_bytes);
  }
  if (done != row.bytes) visit(swizzled(row.in_tile + done), done, row.bytes - done);
}

void fill_piece(std::byte* to, std::uint32_t bytes, bool with_nan) {
  // Repeated, it is a NaN of every type.
  constexpr std::uint16_t nan = 0x7ff7;
  if (!with_nan) return void(std::memset(to, 0, bytes));
  for (std::uint32_t i = 0; i + 1 < bytes; i += 2) std::memcpy(to + i, &nan, 2);
}

void round_to_tf32(std::byte* values, std::uint32_t bytes) {
  for (std::uint32_t i = 0; i < bytes; i += 4) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, values + i, 4);
    const bool is_nan = (bits & 0x7fff'ffffU) > 0x7f80'0000U;
    bits = (is_nan ? 0x7fff'ffffU : bits + 0xfffU + (bits >> 13U & 1U)) & ~0x1fffU;
    std::memcpy(values + i, &bits, 4);
  }
}

void add_range(std::vector<AsyncAccess::Range>& ranges, AsyncAccess::Range next) {
  if (ranges.empty() || ranges.back().address + ranges.back().bytes != next.address) {
    ranges.push_back(next);
  } else {
    ranges.back().bytes += next.bytes;
  }
}

}  // namespace

std::uint32_t Transfer::bytes() const {
  std::uint32_t sum = 0;
  for (const Row& row : rows) sum += row.bytes;
  return sum;
}

void Transfer::read_source() {
  if (!stores || !held.empty()) return;
  held.resize(bytes());
  std::byte* next = held.data();
  const std::byte* const tile = block->shared();
  for (const Row& row : rows) {
    for_each_piece(row, swizzle,
                   [&](std::uint32_t address, std::uint32_t offset, std::uint32_t size) {
                     std::memcpy(next + offset, tile + address, size);
                   });
    next += row.bytes;
  }
}

void Transfer::land() {
  read_source();
  std::byte* const tile = block->shared();
  const std::byte* next = held.data();
  const auto put = [&](std::byte* to, const std::byte* from, std::uint32_t size) {
    if (!update) return void(std::memmove(to, from, size));
    update_elements(*update, type, flushes, to, from, size);
  };
  for (const Row& row : rows) {
    if (stores || far != Far::global) {
      put(stores ? row.host : tile + row.in_tile, held.empty() ? row.host : next, row.bytes);
      if (!held.empty()) next += row.bytes;
    } else if (row.host == nullptr) {
      for_each_piece(row, swizzle,
                     [&](std::uint32_t address, std::uint32_t /*offset*/, std::uint32_t size) {
                       fill_piece(tile + address, size, fills_with_nan);
                     });
    } else {
      for_each_piece(row, swizzle,
                     [&](std::uint32_t address, std::uint32_t offset, std::uint32_t size) {
                       std::memcpy(tile + address, row.host + offset, size);
                       if (type == Type::tf32) round_to_tf32(tile + address, size);
                     });
    }
  }
}

AsyncAccess Transfer::tile_side(std::vector<AsyncAccess::Range>& ranges) const {
  ranges.clear();
  const unsigned lane = first_lane(site.lanes);
  for (const Row& row : rows) {
    // Whole spans swizzle within themselves.
    const bool is_whole = (row.in_tile | row.bytes) % (piece_bytes << swizzle) == 0;
    for_each_piece(row, is_whole ? 0 : swizzle,
                   [&](std::uint32_t address, std::uint32_t /*offset*/, std::uint32_t size) {
                     add_range(ranges, {address, size, lane});
                   });
  }
  return {.space = Space::shared,
          .kind = stores   ? AccessKind::read
                  : update ? AccessKind::atomic
                           : AccessKind::write,
          .ranges = ranges,
          .owner = block->index() == site.block ? own_block : block->index(),
          .is_proxied = far != Far::held};
}

AsyncAccess Transfer::far_side(std::vector<AsyncAccess::Range>& ranges) const {
  ranges.clear();
  for (const Row& row : rows) {
    if (row.host != nullptr) add_range(ranges, {row.address, row.bytes, first_lane(site.lanes)});
  }
  return {.space = far == Far::global ? Space::global : Space::shared,
          .kind = !stores  ? AccessKind::read
                  : update ? AccessKind::atomic
                           : AccessKind::write,
          .ranges = ranges,
          .is_sent_away = far == Far::own_shared && block->index() != site.block};
}

}  // namespace cujit::sim
