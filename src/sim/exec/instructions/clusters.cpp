// barrier.cluster, mapa and getctarank.

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/cluster.hpp"

namespace cujit::sim {
namespace {

PhaseBarrier barrier_of_cluster(const Warp& warp) {
  return {warp.block.cluster.index(), PhaseBarrier::of_cluster};
}

void arrive_in_cluster(Lanes& lanes, const Instruction& instruction) {
  const Warp& warp = warp_of(lanes);
  if (warp.observer != nullptr) {
    warp.observer->phase_arrive(warp.site(instruction), barrier_of_cluster(warp),
                                instruction.ir->access.ordering);
  }
  warp.block.cluster.arrive(warp);
}

void wait_in_cluster(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  Site site = warp.site(instruction);
  site.lanes = warp.block.cluster.pass(warp);
  if (site.lanes != 0) {
    if (warp.observer != nullptr) warp.observer->phase_wait(site, barrier_of_cluster(warp));
    warp.note_progress();
  }
  if (const LaneMask waiting = warp.mask & ~site.lanes) {
    warp.block.cluster.note_failed_wait(warp, waiting, {});
    warp.retry(waiting);
  }
}

/// A generic address keeps its window, which lies above the bits that change.
template <class T>
void map_to_block(Lanes& lanes, const Instruction& instruction) {
  const Source<T> addresses{lanes, instruction.operands[1]};
  const Source<std::uint32_t> ranks{lanes, instruction.operands[2]};
  write_row(lanes, instruction.operands[0], [&](unsigned lane) {
    const std::uint32_t origin = ranks[lane] << shared_offset_bits;
    return static_cast<T>((addresses[lane] & ~T{~shared_offset_mask}) | origin);
  });
}

template <class T>
void rank_of_address(Lanes& lanes, const Instruction& instruction) {
  const Source<T> addresses{lanes, instruction.operands[1]};
  write_row(lanes, instruction.operands[0], [&](unsigned lane) {
    return static_cast<std::uint32_t>(addresses[lane]) >> shared_offset_bits;
  });
}

Choice choose_mapping(const ir::Instruction& step) {
  const bool is_wide = step.type == Type::u64;
  if (step.opcode == Opcode::map_to_block)
    return is_wide ? map_to_block<std::uint64_t> : map_to_block<std::uint32_t>;
  return is_wide ? rank_of_address<std::uint64_t> : rank_of_address<std::uint32_t>;
}

}  // namespace

void register_clusters(HandlerTable& table) {
  table.add(Opcode::arrive_in_cluster, arrive_in_cluster);
  table.add(Opcode::wait_in_cluster, wait_in_cluster);
  table.add({Opcode::map_to_block, Opcode::rank_of_address}, choose_mapping);
}

}  // namespace cujit::sim
