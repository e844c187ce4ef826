// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.

#include <algorithm>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/register_rows.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using ir::tile_row_bytes;
using ir::transposes;
using std::uint32_t;
using std::uint64_t;

/// Moves a piece of `mode.size` bytes for each of the first `count` lanes, between its address and
/// its place in `pieces`.
void move_pieces(Warp& warp, const Instruction& instruction, AccessMode mode,
                 const Addresses& addresses, unsigned count, std::byte* pieces) {
  const bool stores = mode.kind == AccessKind::write;
  const LaneMask all = warp.mask;
  const LaneMask moving = all & all_lanes >> (warp_size - count);
  if (moving == 0) return;
  Pointers values;
  for (std::size_t lane = 0; stores && lane < warp_size; ++lane) {
    values[lane] = pieces + lane * mode.size;
  }
  Pointers memory;
  warp.mask = moving;
  resolve(warp, instruction, mode, addresses, memory, stores ? values.data() : nullptr);
  warp.mask = all;
  const auto move = [&](std::size_t size) {
    for_each_lane(moving, [&](unsigned lane) {
      std::byte* const piece = pieces + lane * size;
      std::memcpy(stores ? memory[lane] : piece, stores ? piece : memory[lane], size);
    });
  };
  // With a constant, the copy is one instruction.
  mode.size == tile_row_bytes ? move(tile_row_bytes) : move(mode.size);
}

/// An 8 by 8 matrix of 16-bit elements. Lane l holds its words l, counting along the rows.
using Tile = std::array<std::uint16_t, 64>;

void transpose(Tile& tile) {
  // Three rounds of interleaving its halves, which compilers make vector instructions of.
  for (int round = 0; round < 3; ++round) {
    const Tile before = tile;
    for (std::size_t i = 0; i < 32; ++i) {
      tile[2 * i] = before[i];
      tile[2 * i + 1] = before[32 + i];
    }
  }
}

/// Operands: members, a register for each tile, and the address of a row in each of 8 lanes a tile.
/// `AccessMode::extra` is the number of tiles, plus `transposes`.
void move_tiles(Lanes& lanes, const Instruction& instruction) {
  const AccessMode mode = access_of(instruction);
  const bool stores = mode.kind == AccessKind::write;
  const unsigned count = mode.extra % transposes;
  alignas(32) std::array<Tile, 4> tiles;
  if (lanes.mask != all_lanes) tiles = {};
  for (unsigned i = 0; stores && i < count; ++i) {
    std::memcpy(&tiles[i], lanes.row<uint32_t>(instruction.operands[1 + i]), sizeof(Tile));
    if (mode.extra > transposes) transpose(tiles[i]);
  }
  Addresses addresses;
  compute_addresses(warp_of(lanes), mode, instruction.operands[1 + count], 0, addresses);
  move_pieces(warp_of(lanes), instruction, mode, addresses, 8 * count,
              reinterpret_cast<std::byte*>(tiles.data()));
  for (unsigned i = 0; !stores && i < count; ++i) {
    if (mode.extra > transposes) transpose(tiles[i]);
    RegisterRows::set_row(lanes, instruction.operands[1 + i],
                          reinterpret_cast<const uint32_t*>(&tiles[i]));
  }
}

void transpose_tile(Lanes& lanes, const Instruction& instruction) {
  alignas(32) Tile tile;
  std::memcpy(&tile, lanes.row<uint32_t>(instruction.operands[2]), sizeof tile);
  transpose(tile);
  RegisterRows::set_row(lanes, instruction.operands[1], reinterpret_cast<const uint32_t*>(&tile));
}

/// Operands: members, the fragment's registers, the matrix's address, and its stride in elements.
/// Both are the same in all lanes. The lanes share out the matrix in the largest aligned pieces.
template <class Element>
void move_fragment(Lanes& lanes, const Instruction& instruction) {
  const auto& fragment = instruction.ir->detail<ir::Fragment>();
  AccessMode mode = access_of(instruction);
  const bool stores = mode.kind == AccessKind::write;
  const Slot* const slots = instruction.operands + 1;
  const unsigned leader = first_lane(lanes.mask);
  const uint64_t base = lanes.row<uint64_t>(slots[fragment.registers])[leader];
  const uint64_t stride =
      lanes.row<uint32_t>(slots[fragment.registers + 1])[leader] * sizeof(Element);
  const uint64_t line = fragment.line * sizeof(Element);
  const uint64_t piece = std::max(
      uint64_t{1} << std::countr_zero(base | stride | line | tile_row_bytes), sizeof(Element));
  mode.size = static_cast<std::uint8_t>(piece);

  alignas(32) std::array<Element, 8 * sizeof(Row<uint64_t>) / sizeof(Element)> elements;
  if (lanes.mask != all_lanes) elements = {};
  if (stores) RegisterRows{lanes, slots, fragment}.gather<Element>(fragment, elements.data());
  const uint64_t bytes = fragment.offsets.size() * sizeof(Element);
  const int line_bits = std::countr_zero(line);
  for (uint64_t done = 0; done < bytes; done += warp_size * piece) {
    Addresses addresses;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const uint64_t at = done + lane * piece;
      addresses[lane] = base + (at >> line_bits) * stride + (at & (line - 1));
    }
    move_pieces(warp_of(lanes), instruction, mode, addresses,
                static_cast<unsigned>(std::min<uint64_t>((bytes - done) / piece, warp_size)),
                reinterpret_cast<std::byte*>(elements.data()) + done);
  }
  if (stores) return;
  RegisterRows rows;
  rows.scatter<Element>(fragment, elements.data());
  rows.store(lanes, slots, fragment);
}

Choice choose_matrix_access(const ir::Instruction& step) {
  const uint32_t mode = step.access.pack();
  if (step.opcode == Opcode::move_tiles) return {vectorized<move_tiles>(), mode};
  switch (step.access.size) {
    case 1: return {move_fragment<std::uint8_t>, mode};
    case 2: return {move_fragment<std::uint16_t>, mode};
    case 4: return {move_fragment<uint32_t>, mode};
    default: return {move_fragment<uint64_t>, mode};
  }
}

}  // namespace

void register_matrix_memory(HandlerTable& table) {
  table.add({Opcode::move_tiles, Opcode::move_fragment}, choose_matrix_access);
  table.add(Opcode::transpose_tile, transpose_tile);
}

}  // namespace cujit::sim
