// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store.

#include <cstring>

#include "sim/exec/decode/function_builder.hpp"
#include "sim/exec/instructions/access.hpp"
#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/instructions/fragment.hpp"
#include "sim/exec/instructions/matrix.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

/// An 8 by 8 matrix of 16-bit elements. Lane l holds its words l, counting along the rows.
using Tile = std::array<std::uint16_t, 64>;
constexpr std::size_t tile_row_bytes = 16;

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

constexpr std::uint8_t transposes = 8;

/// Operands: members, a register for each tile, and the address of a row in each of 8 lanes a tile.
/// `AccessMode::extra` is the number of tiles, plus `transposes`.
void move_tiles(Lanes& lanes, const Instruction& instruction) {
  const AccessMode mode = AccessMode::of(instruction);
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

void accept_tile_shape(Decoder& decoder) {
  accept_sync_aligned(decoder);
  if (!decoder.accept("m8n8") || decoder.type() != Type::b16) decoder.unsupported();
}

void decode_tile_access(Decoder& decoder) {
  accept_tile_shape(decoder);
  const bool stores = decoder.opcode() == "stmatrix";
  const auto log_count = decoder.accept_one_of({"x1", "x2", "x4"});
  if (!log_count) decoder.malformed("it needs .x1, .x2 or .x4");
  const unsigned count = 1U << *log_count;
  const AccessMode mode{
      .space = accept_space(decoder),
      .kind = stores ? AccessKind::write : AccessKind::read,
      .size = tile_row_bytes,
      .extra = static_cast<std::uint8_t>(count + (decoder.accept("trans") ? transposes : 0))};
  CollectiveOperands operands = whole_warp(decoder);
  if (stores) {
    operands.inputs(decoder.sources(1, Type::b32, count), Type::b32);
  } else {
    operands.outputs(decoder.destinations(0, Type::b32, count), Type::b32);
  }
  operands.input(address_row(decoder, stores ? 0 : 1, mode.space), Type::u64);
  operands.emit(decoder, move_tiles, mode.pack());
}

void transpose_tile(Lanes& lanes, const Instruction& instruction) {
  write_tile(lanes, instruction.operands[1], transposed(read_tile(lanes, instruction.operands[2])));
}

void decode_movmatrix(Decoder& decoder) {
  accept_tile_shape(decoder);
  if (!decoder.accept("trans")) decoder.malformed(".trans is missing");
  whole_warp(decoder)
      .output(decoder.destination(0, Type::b32), Type::b32)
      .input(decoder.source(1, Type::b32), Type::b32)
      .emit(decoder, transpose_tile);
}

/// Operands: members, the fragment's registers, the matrix's address, and its stride in elements.
/// `AccessMode::extra` is 1 if the matrix is in memory column by column.
void move_fragment(Lanes& lanes, const Instruction& instruction) {
  const auto& fragment = collective_detail<Fragment>(instruction);
  const AccessMode mode = AccessMode::of(instruction);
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
      if (stores) values[lane] = fragment.get(lanes, slots, lane, element);
    }
    Pointers memory;
    resolve(warp_of(lanes), instruction, mode, addresses, memory,
            stores ? value_bytes.data() : nullptr);
    for_each_lane(lanes.mask, [&](unsigned lane) {
      std::memcpy(stores ? memory[lane] : value_bytes[lane],
                  stores ? value_bytes[lane] : memory[lane], mode.size);
      if (!stores) fragment.set(lanes, slots, lane, element, values[lane]);
    });
  }
}

void decode_wmma(Decoder& decoder) {
  if (decoder.accept("mma")) return decode_wmma_product(decoder);
  const auto direction = decoder.accept_one_of({"load", "store"});
  const auto matrix = decoder.accept_one_of({"a", "b", "c", "d"});
  const auto layout = decoder.accept_one_of({"row", "col"});
  if (!direction || !matrix || !layout)
    decoder.malformed("it needs an action, a matrix and a layout");
  accept_sync_aligned(decoder);
  const bool stores = *direction == 1;
  const Shape shape = accept_shape(decoder);
  const Role role = static_cast<Role>(std::min(*matrix, 2U));
  Fragment fragment = make_fragment(decoder, role, shape, decoder.type(), true);
  const AccessMode mode{.space = accept_space(decoder),
                        .kind = stores ? AccessKind::write : AccessKind::read,
                        .size = static_cast<std::uint8_t>(size_of(fragment.type)),
                        .extra = static_cast<std::uint8_t>(*layout)};

  CollectiveOperands operands = whole_warp(decoder);
  const Type type = fragment.register_type();
  if (stores) {
    operands.inputs(decoder.sources(1, type, fragment.registers()), type);
  } else {
    operands.outputs(decoder.destinations(0, type, fragment.registers()), type);
  }
  const unsigned dense = *layout == 0 ? fragment.columns : fragment.rows;
  operands.input(address_row(decoder, stores ? 0 : 1, mode.space), Type::u64);
  operands.input(decoder.operand_count() > 2 ? decoder.source(2, Type::u32)
                                             : decoder.constant(dense, Type::u32),
                 Type::u32);
  operands.emit(decoder, move_fragment, mode.pack(), decoder.function().keep(std::move(fragment)));
}

}  // namespace

void register_matrix_memory(OpcodeTable& table) {
  table.add("ldmatrix", decode_tile_access);
  table.add("stmatrix", decode_tile_access);
  table.add("movmatrix", decode_movmatrix);
  table.add("wmma", decode_wmma);
}

}  // namespace cujit::sim
