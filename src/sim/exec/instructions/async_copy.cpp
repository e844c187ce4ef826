// cp.async, and the groups by which it and bulk stores are waited for.

#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

/// Operands: the destination's address, the source's, and how many of `Instruction::mode` bytes to
/// read. The rest are zero.
void issue_small_copy(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto size = static_cast<std::uint8_t>(instruction.mode);
  const Source<std::uint32_t> wanted{lanes, instruction.operands[2]};
  SmallCopy copy;
  copy.site = warp.site(instruction);
  copy.size = size;
  Addresses destinations;
  std::copy_n(lanes.row<std::uint64_t>(instruction.operands[0]), warp_size, destinations.begin());
  std::copy_n(lanes.row<std::uint64_t>(instruction.operands[1]), warp_size, copy.source.begin());
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    copy.read[lane] = static_cast<std::uint8_t>(std::min<std::uint32_t>(wanted[lane], size));
    copy.destination[lane] = static_cast<std::uint32_t>(destinations[lane]) & shared_offset_mask;
  }

  const LaneMask all = warp.mask;
  const AccessMode reading{.space = Space::global, .size = size};
  warp.mask &= lanes_where([&](unsigned lane) { return wanted[lane] >= size; });
  if (warp.mask != 0) resolve_unseen(warp, instruction, reading, copy.source, copy.from);
  for_each_lane(all & ~warp.mask, [&](unsigned lane) {
    if (wanted[lane] == 0) return;
    AccessMode part = reading;
    part.size = copy.read[lane];
    copy.from[lane] = try_resolve(warp, instruction, lane, part, copy.source[lane]);
    if (copy.from[lane] == nullptr || copy.source[lane] % size != 0) {
      resolve_lane(warp, instruction, lane, reading, copy.source[lane]);
    }
  });
  warp.mask = all;

  Pointers unused;
  resolve_unseen(warp, instruction,
                 AccessMode{.space = Space::shared, .kind = AccessKind::write, .size = size},
                 destinations, unused);
  warp.block.copies.add(copy);
}

void commit_copies(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  warp.block.copies.commit(warp.site(instruction),
                           instruction.ir->as<ir::CopyGroup>() != ir::CopyGroup::small);
}

/// `Instruction::offset` is how many groups may stay in flight.
void wait_for_copies(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto group = instruction.ir->as<ir::CopyGroup>();
  const auto newest = static_cast<std::uint32_t>(instruction.offset);
  if (group == ir::CopyGroup::small)
    return warp.block.copies.wait_for_small(warp.site(instruction), newest);
  warp.block.copies.wait_for_stores(warp.site(instruction), newest,
                                    group == ir::CopyGroup::bulk_reads);
}

}  // namespace

void register_async_copy(HandlerTable& table) {
  table.add(Opcode::copy_async, vectorized<issue_small_copy>());
  table.add(Opcode::commit_copies, commit_copies);
  table.add(Opcode::wait_for_copies, wait_for_copies);
}

}  // namespace cujit::sim
