// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.

#include <cstring>

#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/fragment.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using ir::tile_row_bytes;
using ir::transposes;
using std::uint32_t;
using std::uint64_t;

/// An 8 by 8 matrix of 16-bit elements. Lane l holds its words l, counting along the rows.
using Tile = std::array<std::uint16_t, 64>;

Tile transposed(const Tile& tile) {
  Tile result;
  for (unsigned i = 0; i < tile.size(); ++i) result[i] = tile[i % 8 * 8 + i / 8];
  return result;
}

Tile read_tile(const Lanes& lanes, Slot slot) {
  Tile tile;
  std::memcpy(tile.data(), lanes.row<uint32_t>(slot), sizeof tile);
  return tile;
}

void write_tile(const Lanes& lanes, Slot slot, const Tile& tile) {
  blend_row(lanes.row<uint32_t>(slot), std::bit_cast<Row<uint32_t>>(tile).data(), lanes.mask);
}

/// Operands: members, a register for each tile, and the address of a row in each of 8 lanes a tile.
/// `AccessMode::extra` is the number of tiles, plus `transposes`.
void move_tiles(Lanes& lanes, const Instruction& instruction) {
  const AccessMode mode = access_of(instruction);
  const bool stores = mode.kind == AccessKind::write;
  const unsigned count = mode.extra % transposes;
  const auto oriented = [&](const Tile& tile) {
    return mode.extra > transposes ? transposed(tile) : tile;
  };
  std::array<Tile, 4> tiles{};
  for (unsigned i = 0; stores && i < count; ++i) {
    tiles[i] = oriented(read_tile(lanes, instruction.operands[1 + i]));
  }
  Pointers rows;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    rows[lane] = reinterpret_cast<std::byte*>(tiles.data()) + lane * tile_row_bytes;
  }

  const LaneMask all = lanes.mask;
  lanes.mask &= all_lanes >> (warp_size - 8 * count);
  if (lanes.mask != 0) {
    Addresses addresses;
    Pointers memory;
    compute_addresses(warp_of(lanes), mode, instruction.operands[1 + count], 0, addresses);
    resolve(warp_of(lanes), instruction, mode, addresses, memory, stores ? rows.data() : nullptr);
    for_each_lane(lanes.mask, [&](unsigned lane) {
      std::memcpy(stores ? memory[lane] : rows[lane], stores ? rows[lane] : memory[lane],
                  tile_row_bytes);
    });
  }
  lanes.mask = all;
  for (unsigned i = 0; !stores && i < count; ++i) {
    write_tile(lanes, instruction.operands[1 + i], oriented(tiles[i]));
  }
}

void transpose_tile(Lanes& lanes, const Instruction& instruction) {
  write_tile(lanes, instruction.operands[1], transposed(read_tile(lanes, instruction.operands[2])));
}

/// Operands: members, the fragment's registers, the matrix's address, and its stride in elements.
/// `AccessMode::extra` is 1 if the matrix is in memory column by column.
void move_fragment(Lanes& lanes, const Instruction& instruction) {
  const auto& fragment = instruction.ir->detail<Fragment>();
  const AccessMode mode = access_of(instruction);
  const bool stores = mode.kind == AccessKind::write;
  const Slot* const slots = instruction.operands + 1;
  // Copies, since a load may overwrite the registers that they are in.
  Addresses bases;
  Row<uint32_t> strides;
  std::memcpy(bases.data(), lanes.row<uint64_t>(slots[fragment.registers()]), sizeof bases);
  std::memcpy(strides.data(), lanes.row<uint32_t>(slots[fragment.registers() + 1]), sizeof strides);

  Row<uint64_t> values{};
  Pointers value_bytes;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    value_bytes[lane] = reinterpret_cast<std::byte*>(&values[lane]);
  }
  const auto log_columns = static_cast<unsigned>(std::countr_zero(fragment.columns));
  for (unsigned element = 0; element < fragment.elements; ++element) {
    Addresses addresses;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const unsigned place = fragment.places[lane * fragment.elements + element];
      uint64_t major = place >> log_columns;
      uint64_t minor = place & (fragment.columns - 1);
      if (mode.extra == 1) std::swap(major, minor);
      addresses[lane] = bases[lane] + (major * strides[lane] + minor) * mode.size;
      if (stores) values[lane] = get_element(lanes, slots, fragment.type, lane, element);
    }
    Pointers memory;
    resolve(warp_of(lanes), instruction, mode, addresses, memory,
            stores ? value_bytes.data() : nullptr);
    for_each_lane(lanes.mask, [&](unsigned lane) {
      std::memcpy(stores ? memory[lane] : value_bytes[lane],
                  stores ? value_bytes[lane] : memory[lane], mode.size);
      if (!stores) set_element(lanes, slots, fragment.type, lane, element, values[lane]);
    });
  }
}

Choice choose_matrix_access(const ir::Instruction& step) {
  return {step.opcode == Opcode::move_tiles ? move_tiles : move_fragment, step.access.pack()};
}

}  // namespace

void register_matrix_memory(HandlerTable& table) {
  table.add({Opcode::move_tiles, Opcode::move_fragment}, choose_matrix_access);
  table.add(Opcode::transpose_tile, transpose_tile);
}

}  // namespace cujit::sim
