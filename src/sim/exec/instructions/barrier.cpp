// bar, barrier, membar and fence.

#include "sim/exec/instructions/barrier.hpp"

#include <fmt/format.h>

#include <atomic>

#include "sim/exec/instructions/access.hpp"
#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"

namespace cujit::sim {
namespace {

enum class Action : std::uint8_t { sync, arrive, count, all, any };

/// Operands: the barrier, the thread count or 0, a predicate to reduce, and its result.
/// `Instruction::offset` is 1 if it is aligned.
void arrive(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const unsigned lane = first_lane(lanes.mask);
  const unsigned barrier = Source<std::uint32_t>{lanes, instruction.operands[0]}[lane];
  const unsigned threads = Source<std::uint32_t>{lanes, instruction.operands[1]}[lane];
  if (barrier >= barrier_count || threads % warp_size != 0) {
    throw Trap{FaultKind::illegal_instruction, lane,
               fmt::format("barrier {} for {} threads: there are {} barriers, for whole warps",
                           barrier, threads, barrier_count)};
  }
  const bool waits = static_cast<Action>(instruction.mode) != Action::arrive;
  if (warp.observer != nullptr) {
    warp.observer->barrier_arrive(warp.site(instruction), barrier, threads, waits,
                                  instruction.offset != 0);
  }
  warp.wait_at_barrier(barrier, threads, waits,
                       lanes.predicate(instruction.operands[2]) & lanes.mask);
}

Action accept_action(Decoder& decoder) {
  if (decoder.accept("sync")) return Action::sync;
  if (decoder.accept("arrive")) return Action::arrive;
  const bool reduces = decoder.accept("red");
  const auto reduction = decoder.accept_one_of({"popc", "and", "or"});
  if (!reduces || !reduction) decoder.malformed("it needs .sync, .arrive or .red and an operation");
  return std::array{Action::count, Action::all, Action::any}[*reduction];
}

void decode_barrier(Decoder& decoder) {
  if (decoder.accept("cluster")) decoder.unsupported("clusters");
  if (decoder.accept("warp")) {
    if (!decoder.accept("sync")) decoder.malformed(".sync is missing");
    return CollectiveOperands{decoder.source(0, Type::b32)}.emit(decoder, synchronize_lanes);
  }
  decoder.accept("cta");
  const bool is_aligned = decoder.accept("aligned") || decoder.opcode() == "bar";
  const Action action = accept_action(decoder);
  const bool reduces = action >= Action::count;
  std::array<Slot, 4> operands{};
  std::size_t next = 0;
  if (reduces) {
    const Type type = decoder.type();
    if (type != (action == Action::count ? Type::u32 : Type::pred)) decoder.malformed("wrong type");
    operands[3] = decoder.destination(next++, type);
  }
  operands[0] = decoder.source(next++, Type::u32);
  if (decoder.operand_count() > next + (reduces ? 1 : 0)) {
    operands[1] = decoder.source(next++, Type::u32);
  }
  if (reduces) operands[2] = decoder.source(next, Type::pred);
  decoder.emit(arrive, operands, static_cast<std::uint32_t>(action)).offset = is_aligned ? 1 : 0;
}

void fence(Lanes& lanes, const Instruction& instruction) {
  const AccessMode mode = AccessMode::of(instruction);
  // One host thread runs a whole block.
  if (mode.scope != Scope::block) std::atomic_thread_fence(std::memory_order_seq_cst);
  Warp& warp = warp_of(lanes);
  if (warp.observer != nullptr)
    warp.observer->fence(warp.site(instruction), mode.ordering, mode.scope);
}

void decode_fence(Decoder& decoder) {
  if (decoder.accept("proxy")) {
    // Every way of reaching memory sees the same bytes at once here.
    if (decoder.accept_one_of({"alias", "async"})) {
      accept_space(decoder);
      return;
    }
    decoder.unsupported();
  }
  decoder.accept("mbarrier_init");
  decoder.accept_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const Ordering usual = decoder.opcode() == "membar" ? Ordering::seq_cst : Ordering::acq_rel;
  const AccessMode mode{.scope = accept_scope(decoder, Scope::system),
                        .ordering = accept_ordering(decoder, usual)};
  decoder.emit(fence, {}, mode.pack());
}

}  // namespace

void deliver_reduction(const Lanes& lanes, const Instruction& instruction, unsigned votes,
                       unsigned threads) {
  const auto action = static_cast<Action>(instruction.mode);
  if (action == Action::count) {
    write_row(lanes, instruction.operands[3], [=](unsigned /*lane*/) { return votes; });
  } else if (action > Action::count) {
    const bool result = action == Action::all ? votes == threads : votes != 0;
    lanes.set_predicate(instruction.operands[3], result ? all_lanes : 0);
  }
}

void register_barriers(OpcodeTable& table) {
  table.add("bar", decode_barrier);
  table.add("barrier", decode_barrier);
  table.add("membar", decode_fence);
  table.add("fence", decode_fence);
}

}  // namespace cujit::sim
