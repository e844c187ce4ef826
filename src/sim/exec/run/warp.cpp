#include "sim/exec/run/warp.hpp"

#include <algorithm>
#include <bit>

#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/probes.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/native_runner.hpp"

namespace cujit::sim {
namespace {

using Wait = Path::Wait;

/// Even lanes that show no sign of waiting give way to the rest of their warp this often.
constexpr unsigned turns_per_yield = 256;
constexpr unsigned repeats_of_a_spin = 3;
/// A sleep shorter than this is over by the warp's next turn.
constexpr std::uint64_t shortest_timed_sleep = 1000;
constexpr std::size_t callers_reported = 8;

bool can_run(const Path& path) { return path.wait == Wait::none || path.wait == Wait::turn; }

}  // namespace

Warp::Warp(Grid& grid, Block& block, RangeCache& ranges, unsigned index)
    : grid{grid},
      block{block},
      ranges{ranges},
      observer{grid.launch().observer},
      bounds{grid.launch().bounds},
      counts{grid.launch().counts != nullptr ? &grid.launch().counts->of_this_thread() : nullptr},
      symbols{grid.symbols(block.rank)},
      index{index} {
  // No handler writes to a constant's slot.
  banks[Slot::constants] =
      reinterpret_cast<std::byte*>(const_cast<CacheLine*>(grid.program.constants.data()));
  const Dim3& shape = grid.launch().block;
  for (unsigned lane = 0; lane < warp_size && index * warp_size + lane < shape.volume(); ++lane) {
    const Dim3 thread = position_in(shape, index * warp_size + lane);
    thread_id[0][lane] = thread.x;
    thread_id[1][lane] = thread.y;
    thread_id[2][lane] = thread.z;
    present_ |= lane_bit[lane];
  }
}

void Warp::start() {
  const Routine& kernel = grid.program.routines[grid.plan.function];
  live = present_;
  carry = 0;
  paths_[0] = {kernel.code.data(), &stack.reset(kernel, live), live};
  path_count_ = 1;
  budget_ = rounds_per_turn;
  turns_ = 0;  // When lanes give way must not depend on which blocks this worker ran before.
  wake_time_ = 0;
  is_blocked_ = is_followed_ = is_spinning_ = has_polled_ = has_progressed_ = false;
  if (polls_in_use_) polls_ = {};
  polls_in_use_ = false;
}

Pause Warp::run(std::uint64_t& count) {
  if (wake_time_ != 0 && grid.now() < wake_time_) return Pause::spinning;
  wake_time_ = 0;
  // A turn may have begun in native code.
  has_progressed_ &=
      frame != nullptr && (frame->native.awaits_step || frame->native.must_interpret);
  if (observer != nullptr) grid.observed = this;

  NativeRunner* const native = block.native();
  while (select()) {
    if (is_followed_) [[unlikely]]
      show_step();
    if (native == nullptr || !native->run(*this, count)) {
      const auto lanes = static_cast<unsigned>(std::popcount(active));
      const std::uint64_t executed = interpret();
      count += executed * lanes;
      if (native != nullptr) native->charge(executed);
    }
    if (active != 0) park({pc, frame, active});
    // Even the last warp to arrive waits its turn, so that each round starts with the first.
    if (is_unsettled_ && settle()) {
      is_blocked_ = paths_[0].wait != Wait::none;
      return Pause::blocked;
    }
    if (turn_is_over_) {
      turn_is_over_ = false;
      wake_yielded();
      return wake_time_ != 0 ? Pause::spinning : Pause::busy;
    }
  }
  if (wake_yielded()) return has_progressed_ ? Pause::busy : Pause::spinning;
  is_blocked_ = true;
  return Pause::blocked;
}

void Warp::show_step() {
  stop_ = nullptr;
  mask = active & predicate(pc->guard);
  is_followed_ = observer->step({block.index(), index, active, pc->location}, *pc, *this);
}

inline std::uint64_t Warp::interpret() {
  // The running lanes change only with a call to `split` or `exit`, which ends this loop.
  const LaneMask lanes = active;
  std::uint64_t executed = 0;
  do {
    const Instruction& instruction = *pc++;
    executed += instruction.weight;
    mask = lanes & predicate(instruction.guard);
    if (mask != 0) instruction.handler(*this, instruction);
  } while (pc < stop_);
  return executed;
}

bool Warp::select() {
  Path* best = nullptr;
  for (Path& path : paths()) {
    if (path.wait != Wait::none) continue;
    if (best == nullptr || path.frame->depth > best->frame->depth ||
        (path.frame == best->frame && path.pc < best->pc)) {
      best = &path;
    }
  }
  if (best == nullptr) return false;

  pc = best->pc;
  frame = best->frame;
  active = best->lanes;
  banks[Slot::registers] = frame->registers();
  *best = paths_[--path_count_];

  const std::vector<Instruction>& code = frame->routine->code;
  stop_ = code.data() + code.size();
  for (const Path& path : paths()) {
    if (path.frame == frame && can_run(path) && path.pc > pc) stop_ = std::min(stop_, path.pc);
  }
  return true;
}

void Warp::park(const Path& path) {
  for (Path& other : paths()) {
    if (other.pc != path.pc || other.frame != path.frame) continue;
    if (can_run(path) ? !can_run(other)
                      : other.wait != path.wait || other.barrier != path.barrier) {
      continue;
    }
    other.lanes |= path.lanes;
    // Lanes that arrive at a spinning path have had their turn too.
    if (path.wait == Wait::turn) other.wait = Wait::turn;
    return;
  }
  paths_[path_count_++] = path;
}

void Warp::split(LaneMask lanes, Frame& to, const Instruction* target, Wait wait,
                 unsigned barrier) {
  active &= ~lanes;
  stop_ = nullptr;
  has_yielded_ |= wait == Wait::turn;
  park({target, &to, lanes, wait, static_cast<std::uint8_t>(barrier)});
}

bool Warp::wake_yielded() {
  if (!has_yielded_) return false;
  has_yielded_ = false;
  for (Path& path : paths()) {
    if (path.wait == Wait::turn) path.wait = Wait::none;
  }
  return true;
}

Wait Warp::spend_budget() {
  if (--budget_ > 0) return Wait::none;
  budget_ = rounds_per_turn;
  const bool yields = is_spinning_ || has_polled_ || ++turns_ % turns_per_yield == 0;
  is_spinning_ = false;
  has_polled_ = false;
  turn_is_over_ |= !yields;
  return yields ? Wait::turn : Wait::none;
}

void Warp::diverge(const Instruction* target) {
  split(mask, *frame, target, target < pc ? spend_budget() : Wait::none);
}

void Warp::transfer(LaneMask lanes, Frame& to, const Instruction* target) {
  // A call counts as a round, since recursion can be as endless as a loop; but only a loop spins.
  if (&to != frame->caller && !is_spinning_ && --budget_ <= 0) {
    budget_ = has_polled_ ? 0 : rounds_per_turn;
    turn_is_over_ = true;
  }
  split(lanes, to, target, Wait::none);
}

void Warp::exit() {
  if (observer != nullptr) observer->exit(site(pc[-1]));
  for (Frame* left = frame; left != nullptr; left = left->caller) stack.leave(*left, mask);
  active &= ~mask;
  live &= ~mask;
  stop_ = nullptr;
  is_unsettled_ = path_count_ != 0;
  if (live == 0) block.retire();
}

void Warp::wait_at_barrier(unsigned barrier, unsigned threads, bool waits, LaneMask votes) {
  arrival = {threads, waits, arrival.lanes | mask, arrival.votes | votes};
  is_unsettled_ = true;
  split(mask, *frame, pc, Wait::barrier, barrier);
}

void Warp::wait_for_lanes() {
  is_unsettled_ = true;
  split(mask, *frame, pc, Wait::collective);
}

/// Completes what was waiting for lanes that have now arrived or exited.
bool Warp::settle() {
  is_unsettled_ = false;
  if (arrival.lanes != live) {
    while (complete_collective(*this)) {
    }
    return false;
  }
  const auto differ = [](const Path& a, const Path& b) { return a.barrier != b.barrier; };
  if (std::ranges::adjacent_find(paths(), differ) != paths().end()) return false;
  const bool waits = arrival.waits;
  block.arrive(*this, paths_[0].barrier);
  return waits;
}

void Warp::release(LaneMask lanes) {
  is_blocked_ = false;
  if (path_count_ == 1 && paths_[0].lanes == lanes) {
    paths_[0].wait = Wait::none;
    return;
  }
  const std::array before = paths_;
  for (Path path : std::span{before}.first(std::exchange(path_count_, 0))) {
    if ((path.lanes & lanes) != 0) park({path.pc, path.frame, path.lanes & lanes});
    path.lanes &= ~lanes;
    if (path.lanes != 0) park(path);
  }
}

const Instruction& Warp::visit(const Path& path) {
  pc = path.pc;
  frame = path.frame;
  mask = path.lanes;
  banks[Slot::registers] = frame->registers();
  return pc[-1];
}

void Warp::note_poll(const Instruction& instruction, std::uint64_t address, std::uint64_t value) {
  has_polled_ = polls_in_use_ = has_polled_memory = true;
  Poll& poll = polls_[instruction.location % polls_.size()];
  if (address != poll.address || value != poll.value) {
    if (address == poll.address) note_progress();
    poll = {address, value, 0};
  } else if (++poll.repeats == repeats_of_a_spin) {
    poll.repeats = 0;
    note_spin();
  }
}

void Warp::sleep(std::uint64_t nanoseconds) {
  note_spin();
  if (nanoseconds < shortest_timed_sleep || observer != nullptr) return;
  wake_time_ = grid.now() + nanoseconds;
  turn_is_over_ = true;
  stop_ = nullptr;
}

Site Warp::site(const Instruction& instruction) const {
  return {block.index(), index, mask, instruction.location};
}

CodeLocation Warp::place() const {
  CodeLocation location = grid.locate(pc[-1].location);
  std::vector<std::uint32_t> calls = calls_leading_to(*frame);
  calls.resize(std::min(calls.size(), callers_reported));
  for (const std::uint32_t call : calls) {
    for (SourceLine& line : grid.locate(call).source) location.source.push_back(std::move(line));
  }
  return location;
}

Fault Warp::explain(const Trap& trap) const {
  const Dim3 thread{thread_id[0][trap.lane], thread_id[1][trap.lane], thread_id[2][trap.lane]};
  return {trap.kind, trap.what(), {}, block.position(), thread, place()};
}

}  // namespace cujit::sim
