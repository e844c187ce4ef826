// cp.async.bulk and cp.reduce.async.bulk, with and without a tensor; st.async and red.async. Each
// is checked in full when it is issued, and then waits in a queue.

#include "sim/ir/bulk_copy.hpp"

#include <fmt/format.h>

#include <cstring>

#include "sim/exec/async/tensor_map.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using ir::BulkCopy;

bool tensor_has_update(Type type, ir::Update update) {
  const bool is_integer = !is_float(type) && size_of(type) >= 4;
  switch (update) {
    case ir::Update::add: return is_float(type) || (is_integer && type != Type::s64);
    case ir::Update::min:
    case ir::Update::max: return is_integer || type == Type::f16 || type == Type::bf16;
    case ir::Update::inc:
    case ir::Update::dec: return type == Type::u32;
    default: return is_integer && type != Type::s64;
  }
}

/// One lane's copy.
class BulkIssue {
 public:
  BulkIssue(Warp& warp, const Instruction& instruction, unsigned lane)
      : warp_{warp}, instruction_{instruction}, lane_{lane}, transfer_{warp.site(instruction)} {
    transfer_.site.lanes = lane_bit[lane];
    transfer_.stores = way_ == BulkCopy::Way::store;
    transfer_.update = copy_.update;
    transfer_.type = instruction.ir->type;
  }

  void run() {
    if (copy_.rank != 0) {
      describe_tensor();
    } else if (way_ == BulkCopy::Way::put) {
      describe_values();
    } else {
      describe_bytes();
    }
    if (transfer_.stores) {
      if (transfer_.block != &warp_.block) refuse("its source is in another block");
      return warp_.block.copies.add_store(std::move(transfer_));
    }
    const SharedPlace barrier = place(BulkCopy::barrier, AccessKind::atomic, 8, 8);
    if (copy_.is_multicast) return multicast(barrier.address);
    if (barrier.block != transfer_.block)
      refuse("its destination and its mbarrier are in different blocks");
    barrier.block->copies.add_signalling(std::move(transfer_), barrier.address);
  }

 private:
  template <class T>
  [[nodiscard]] T operand(unsigned index) const {
    return Source<T>{warp_, instruction_.operands[index]}[lane_];
  }

  [[noreturn]] void refuse(std::string_view why,
                           FaultKind kind = FaultKind::illegal_instruction) const {
    throw Trap{kind, lane_, fmt::format("an asynchronous copy is invalid: {}", why)};
  }

  SharedPlace place(unsigned index, AccessKind kind, std::uint8_t alignment, std::uint64_t bytes) {
    const Space space = way_ == BulkCopy::Way::put ? instruction_.ir->access.space : Space::shared;
    return resolve_shared(
        warp_, instruction_, lane_,
        AccessMode{.space = space, .kind = kind, .is_of_cluster = true, .size = alignment},
        operand<std::uint64_t>(index), bytes);
  }

  /// Gives the tile's address in its block.
  std::uint32_t place_tile(std::uint8_t alignment, std::uint64_t bytes) {
    const SharedPlace tile = place(
        BulkCopy::tile, transfer_.stores ? AccessKind::read : AccessKind::write, alignment, bytes);
    transfer_.block = tile.block;
    return tile.address;
  }

  /// The last `optional` bytes are left out if their allocation ends before them.
  void add_global(std::uint64_t address, std::uint32_t in_tile, std::uint32_t bytes,
                  std::uint32_t optional = 0) {
    const AccessKind kind = transfer_.stores ? AccessKind::write : AccessKind::read;
    do {
      const std::span<std::byte> part =
          resolve_global(warp_, instruction_, lane_, kind, address, bytes);
      const auto size = static_cast<std::uint32_t>(part.size());
      transfer_.rows.push_back({part.data(), address, in_tile, size});
      address += size;
      in_tile += size;
      bytes -= size;
    } while (bytes > optional);
  }

  void describe_bytes() {
    const auto bytes = operand<std::uint32_t>(BulkCopy::rest);
    if (bytes % 16 != 0) refuse(fmt::format("its size, {}, is not a multiple of 16 bytes", bytes));
    const std::uint32_t tile = place_tile(16, bytes);
    if (bytes == 0) return;
    if (way_ == BulkCopy::Way::push) {
      const SharedPlace source = place(BulkCopy::far, AccessKind::read, 16, bytes);
      if (source.block != &warp_.block) refuse("its source is in another block");
      transfer_.far = Transfer::Far::own_shared;
      return transfer_.rows.push_back(
          {warp_.block.shared() + source.address, source.address, tile, bytes});
    }
    const auto address = operand<std::uint64_t>(BulkCopy::far);
    if (address % 16 != 0) {
      refuse(fmt::format("global address {:#x} is not aligned to 16 bytes", address),
             FaultKind::misaligned_address);
    }
    add_global(address, tile, bytes);
  }

  void describe_values() {
    const std::uint8_t bytes = instruction_.ir->access.size;
    const unsigned size = size_of(transfer_.type);
    transfer_.far = Transfer::Far::held;
    transfer_.rows.push_back({nullptr, 0, place_tile(bytes, bytes), bytes});
    transfer_.held.resize(bytes);
    for (unsigned i = 0; i < bytes / size; ++i) {
      const std::uint64_t value = size == 8 ? operand<std::uint64_t>(BulkCopy::rest + i)
                                            : operand<std::uint32_t>(BulkCopy::rest + i);
      std::memcpy(&transfer_.held[std::size_t{i} * size], &value, size);
    }
  }

  TensorDescription read_map() {
    const auto address = operand<std::uint64_t>(BulkCopy::far);
    if (space_at(address) == Space::shared || space_at(address) == Space::local) {
      refuse(
          "its tensor map must be in global or constant memory, or a __grid_constant__ parameter",
          FaultKind::illegal_address);
    }
    if (address % 64 != 0)
      refuse("its tensor map is not aligned to 64 bytes", FaultKind::misaligned_address);
    std::array<std::byte, tensor_map_bytes> bytes;
    copy_as_lane(warp_, instruction_, lane_, AccessMode{.size = 16}, address,
                 std::span{bytes}.first(align_up(sizeof(TensorDescription), 16)));
    if (warp_.observer != nullptr)
      warp_.observer->tensor_map(transfer_.site, TensorMapEvent::used, address);
    TensorDescription map;
    std::memcpy(&map, bytes.data(), sizeof map);
    return map;
  }

  void describe_tensor() {
    const TensorDescription map = read_map();
    TensorQuery query{copy_.rank, copy_.is_im2col, transfer_.stores};
    for (unsigned axis = 0; axis < query.rank; ++axis)
      query.at[axis] = operand<std::int32_t>(BulkCopy::rest + axis);
    for (unsigned i = 0; query.is_im2col && !query.stores && i + 2 < query.rank; ++i) {
      query.offsets[i] = operand<std::uint16_t>(BulkCopy::rest + query.rank + i);
    }
    if (const char* const flaw = find_flaw(map, query)) refuse(flaw);
    const auto [type, flushes] = tensor_elements[map.type];
    if (copy_.update && !tensor_has_update(type, *copy_.update)) {
      refuse(fmt::format("a tensor of {} does not have this reduction", name_of(type)));
    }
    if (operand<std::uint64_t>(BulkCopy::tile) % 128 != 0) {
      refuse("its tile in shared memory is not aligned to 128 bytes",
             FaultKind::misaligned_address);
    }
    const std::uint32_t tile = place_tile(16, tile_extent(map));
    transfer_.type = type;
    transfer_.flushes = flushes;
    transfer_.swizzle = map.swizzle;
    transfer_.fills_with_nan = map.fills_with_nan != 0;
    std::vector<TensorRow> rows;
    list_rows(map, query, rows);
    transfer_.rows.reserve(rows.size());
    for (const TensorRow& row : rows) {
      if (row.is_outside) {
        transfer_.rows.push_back({nullptr, 0, tile + row.offset, row.bytes});
      } else {
        add_global(row.address, tile + row.offset, row.bytes, row.padding);
      }
    }
  }

  void multicast(std::uint32_t barrier) {
    const auto& blocks = warp_.block.cluster.blocks();
    const unsigned ranks = operand<std::uint16_t>(BulkCopy::ranks);
    if (ranks >> blocks.size() != 0) {
      refuse(fmt::format("its mask {:#x} names a block that a cluster of {} lacks", ranks,
                         blocks.size()));
    }
    for_each_lane(ranks, [&](unsigned rank) {
      transfer_.block = blocks[rank].get();
      blocks[rank]->copies.add_signalling(transfer_, barrier);
    });
  }

  Warp& warp_;
  const Instruction& instruction_;
  const BulkCopy& copy_ = instruction_.ir->detail<BulkCopy>();
  const BulkCopy::Way way_ = instruction_.ir->as<BulkCopy::Way>();
  unsigned lane_;
  Transfer transfer_;
};

/// The executing lanes whose operands all equal those of `lane`.
LaneMask lanes_that_agree(const Lanes& lanes, const Instruction& instruction, unsigned lane) {
  LaneMask agreeing = lanes.mask;
  for (std::size_t i = 0; i < instruction.ir->operands.size(); ++i) {
    const auto keep_equal = [&](const auto* row) {
      agreeing &= lanes_where([&](unsigned other) { return row[other] == row[lane]; });
    };
    if (instruction.ir->operands[i].width == ir::Width::wide) {
      keep_equal(lanes.row<std::uint64_t>(instruction.operands[i]));
    } else {
      keep_equal(lanes.row<std::uint32_t>(instruction.operands[i]));
    }
  }
  return agreeing;
}

void issue_bulk_copy(Lanes& lanes, const Instruction& instruction) {
  const ir::Instruction& step = *instruction.ir;
  // CUTLASS has a whole warp issue one store, of which all but the first change nothing.
  const bool may_repeat =
      step.as<BulkCopy::Way>() == BulkCopy::Way::store && !step.detail<BulkCopy>().update;
  for (LaneMask left = lanes.mask; left != 0;) {
    const unsigned lane = first_lane(left);
    BulkIssue{warp_of(lanes), instruction, lane}.run();
    left &= may_repeat ? ~lanes_that_agree(lanes, instruction, lane) : left - 1;
  }
}

}  // namespace

void register_bulk_copy(HandlerTable& table) { table.add(Opcode::copy_bulk, issue_bulk_copy); }

}  // namespace cujit::sim
