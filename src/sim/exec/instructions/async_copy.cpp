// cp.async and cp.async.bulk. A copy completes as soon as it is issued, which is one of the orders
// that hardware may choose, so there is never anything to wait for.
// Operands: the destination's address, the source's, and how many bytes to read.

#include <algorithm>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr std::uint8_t largest_piece = 16;
using Pieces = std::array<std::array<std::byte, largest_piece>, warp_size>;

Addresses addresses_in(const Lanes& lanes, Slot slot, uint64_t offset) {
  Addresses addresses;
  const Source<uint64_t> bases{lanes, slot};
  for (unsigned lane = 0; lane < warp_size; ++lane) addresses[lane] = bases[lane] + offset;
  return addresses;
}

/// Reads `size` bytes at `offset` from the source into the same place of the pieces, in `lanes`.
void read_pieces(Warp& warp, const Instruction& instruction, LaneMask lanes, Space space,
                 uint64_t offset, std::uint8_t size, Pieces& pieces) {
  if (lanes == 0) return;
  const LaneMask all = std::exchange(warp.mask, lanes);
  Pointers from;
  resolve(warp, instruction, AccessMode{.space = space, .size = size},
          addresses_in(warp, instruction.operands[1], offset), from);
  for_each_lane(lanes, [&](unsigned lane) {
    std::memcpy(&pieces[lane][offset % largest_piece], from[lane], size);
  });
  warp.mask = all;
}

void write_pieces(Warp& warp, const Instruction& instruction, Space space, uint64_t offset,
                  std::uint8_t size, Pieces& pieces) {
  Pointers values;
  for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = pieces[lane].data();
  Pointers to;
  resolve(warp, instruction, AccessMode{.space = space, .kind = AccessKind::write, .size = size},
          addresses_in(warp, instruction.operands[0], offset), to, values.data());
  for_each_lane(warp.mask, [&](unsigned lane) { std::memcpy(to[lane], values[lane], size); });
}

/// Copies `Instruction::mode` bytes, of which those past the bytes to read are zero.
void copy(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto size = static_cast<std::uint8_t>(instruction.mode);
  const Source<uint32_t> wanted{lanes, instruction.operands[2]};
  const LaneMask whole =
      lanes.mask & lanes_where([&](unsigned lane) { return wanted[lane] >= size; });
  Pieces pieces{};
  read_pieces(warp, instruction, whole, Space::global, 0, size, pieces);
  for (uint32_t byte = 0; whole != lanes.mask && byte < size; ++byte) {
    const LaneMask reading = lanes_where([&](unsigned lane) { return byte < wanted[lane]; });
    read_pieces(warp, instruction, reading & lanes.mask & ~whole, Space::global, byte, 1, pieces);
  }
  write_pieces(warp, instruction, Space::shared, 0, size, pieces);
}

void copy_bulk(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const Source<uint32_t> sizes{lanes, instruction.operands[2]};
  const LaneMask all = lanes.mask;
  Pieces pieces{};
  for (uint64_t offset = 0;; offset += largest_piece) {
    lanes.mask = all & lanes_where([&](unsigned lane) { return offset < sizes[lane]; });
    if (lanes.mask == 0) return;
    read_pieces(warp, instruction, lanes.mask, instruction.ir->as<Space>(), offset, largest_piece,
                pieces);
    write_pieces(warp, instruction, instruction.ir->access.space, offset, largest_piece, pieces);
  }
}

}  // namespace

void register_async_copy(HandlerTable& table) {
  table.add(Opcode::copy_async, copy);
  table.add(Opcode::copy_bulk, copy_bulk);
}

}  // namespace cujit::sim
