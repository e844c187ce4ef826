// bar, barrier, membar and fence.

#include "sim/exec/instructions/barrier.hpp"

#include <fmt/format.h>

#include <atomic>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using Action = ir::BarrierAction;

void arrive(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const unsigned lane = first_lane(lanes.mask);
  const Slot* const sources = instruction.operands + instruction.ir->result_count;
  const unsigned barrier = Source<std::uint32_t>{lanes, sources[0]}[lane];
  const unsigned threads = Source<std::uint32_t>{lanes, sources[1]}[lane];
  if (barrier >= barrier_count || threads % warp_size != 0) {
    throw Trap{FaultKind::illegal_instruction, lane,
               fmt::format("barrier {} for {} threads: there are {} barriers, for whole warps",
                           barrier, threads, barrier_count)};
  }
  const bool waits = static_cast<Action>(instruction.mode) != Action::arrive;
  if (warp.observer != nullptr) {
    warp.observer->barrier_arrive(warp.site(instruction), barrier, threads, waits,
                                  instruction.ir->has(ir::is_aligned));
  }
  warp.wait_at_barrier(barrier, threads, waits, lanes.predicate(sources[2]) & lanes.mask);
}

void fence(Lanes& lanes, const Instruction& instruction) {
  const AccessMode mode = instruction.ir->access;
  // One host thread runs a whole block.
  if (mode.scope != Scope::block) std::atomic_thread_fence(std::memory_order_seq_cst);
  Warp& warp = warp_of(lanes);
  if (warp.observer != nullptr)
    warp.observer->fence(warp.site(instruction), mode.ordering, mode.scope);
}

}  // namespace

void deliver_reduction(const Lanes& lanes, const Instruction& instruction, unsigned votes,
                       unsigned threads) {
  const auto action = static_cast<Action>(instruction.mode);
  if (action == Action::count) {
    write_row(lanes, instruction.operands[0], [=](unsigned /*lane*/) { return votes; });
  } else if (action > Action::count) {
    const bool result = action == Action::all ? votes == threads : votes != 0;
    lanes.set_predicate(instruction.operands[0], result ? all_lanes : 0);
  }
}

void register_barriers(HandlerTable& table) {
  table.add(Opcode::barrier, arrive);
  table.add(Opcode::fence, fence);
}

}  // namespace cujit::sim
