// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.

#include <algorithm>
#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/tiles.hpp"
#include "sim/exec/run/memory.hpp"
#include "sim/ir/fragment.hpp"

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
    set_row(lanes, instruction.operands[1 + i], reinterpret_cast<const uint32_t*>(&tiles[i]));
  }
}

void transpose_tile(Lanes& lanes, const Instruction& instruction) {
  alignas(32) Tile tile;
  std::memcpy(&tile, lanes.row<uint32_t>(instruction.operands[2]), sizeof tile);
  transpose(tile);
  set_row(lanes, instruction.operands[1], reinterpret_cast<const uint32_t*>(&tile));
}

/// Eight registers of doubles.
using FragmentBytes = std::array<std::byte, 8 * sizeof(Row<uint64_t>)>;

/// Between a matrix with no gaps and the rows of its registers, end to end.
template <std::size_t Size>
void reorder(const ir::StoredFragment& fragment, bool stores, std::byte* __restrict matrix,
             std::byte* __restrict rows) {
  const std::uint16_t* const offsets = fragment.offsets.data();
  const std::size_t count = fragment.offsets.size();
  if (stores) {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(matrix + i * Size, rows + offsets[i], Size);
    return;
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) std::memcpy(rows + offsets[i], matrix + i * Size, Size);
}

/// Operands: members, the fragment's registers, the matrix's address, and its stride in elements.
/// Both are the same in all lanes. The lanes share out the matrix in the largest aligned pieces.
void move_fragment(Lanes& lanes, const Instruction& instruction) {
  static constexpr std::array reorderings{reorder<1>, reorder<2>, reorder<4>, reorder<8>,
                                          reorder<16>};
  const auto& fragment = instruction.ir->detail<ir::StoredFragment>();
  const auto reordering = reorderings[static_cast<std::size_t>(std::countr_zero(fragment.piece))];
  AccessMode mode = access_of(instruction);
  const bool stores = mode.kind == AccessKind::write;
  const Slot* const slots = instruction.operands + 1;
  const unsigned leader = first_lane(lanes.mask);
  const uint64_t element = mode.size;
  const uint64_t base = lanes.row<uint64_t>(slots[fragment.registers])[leader];
  const uint64_t stride = lanes.row<uint32_t>(slots[fragment.registers + 1])[leader] * element;
  const uint64_t line = fragment.line * element;
  const int piece_bits =
      std::max(std::countr_zero(base | stride | line | tile_row_bytes), std::countr_zero(element));
  mode.size = static_cast<std::uint8_t>(1 << piece_bits);

  alignas(32) FragmentBytes matrix;
  alignas(32) FragmentBytes rows;
  const std::size_t row_bytes = warp_size * size_of(fragment.register_type());
  for (std::size_t i = 0; stores && i < fragment.distinct; ++i) {
    std::memcpy(&rows[i * row_bytes], lanes.row<uint32_t>(slots[i]), row_bytes);
  }
  if (stores) reordering(fragment, true, matrix.data(), rows.data());
  if (!stores && lanes.mask != all_lanes) matrix = {};

  const uint64_t pieces = fragment.distinct * row_bytes >> piece_bits;
  const int line_bits = std::countr_zero(line);
  for (uint64_t done = 0; done < pieces; done += warp_size) {
    Addresses addresses;
    for (uint64_t lane = 0; lane < warp_size; ++lane) {
      const uint64_t at = (done + lane) << piece_bits;
      addresses[lane] = base + (at >> line_bits) * stride + (at & (line - 1));
    }
    move_pieces(warp_of(lanes), instruction, mode, addresses,
                static_cast<unsigned>(std::min<uint64_t>(pieces - done, warp_size)),
                &matrix[done << piece_bits]);
  }
  if (stores) return;
  reordering(fragment, false, matrix.data(), rows.data());
  for (std::size_t i = 0; i < fragment.registers; ++i) {
    const std::byte* const row = &rows[(i & (fragment.distinct - 1)) * row_bytes];
    if (fragment.type == Type::f64) {
      set_row(lanes, slots[i], reinterpret_cast<const uint64_t*>(row));
    } else {
      set_row(lanes, slots[i], reinterpret_cast<const uint32_t*>(row));
    }
  }
}

Choice choose_matrix_access(const ir::Instruction& step) {
  return {
      step.opcode == Opcode::move_tiles ? vectorized<move_tiles>() : vectorized<move_fragment>(),
      step.access.pack()};
}

}  // namespace

void register_matrix_memory(HandlerTable& table) {
  table.add({Opcode::move_tiles, Opcode::move_fragment}, choose_matrix_access);
  table.add(Opcode::transpose_tile, transpose_tile);
}

}  // namespace cujit::sim
