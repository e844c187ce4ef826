// Barriers in shared memory. Operands: the address's base, a result, and an argument.

#include <bit>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {
namespace {

using ir::MbarrierAction;
using std::uint32_t;
using std::uint64_t;

/// A wait that fails lets the other threads run, and looks again, this often before it says so.
constexpr unsigned looks_per_wait = 4;

/// The lanes of `among` whose cell equals the first one's.
template <class T>
LaneMask like_first(const T* row, LaneMask among) {
  const T first = row[first_lane(among)];
  T difference = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) difference |= row[lane] ^ first;
  return difference == 0 ? among
                         : among & lanes_where([&](unsigned lane) { return row[lane] == first; });
}

/// Calls `act(barrier, argument)` with `warp.mask` set to each group of lanes that agree on both.
/// There is nearly always just one.
template <class Argument, class Act>
void for_each_group(Warp& warp, const Instruction& instruction, const Act& act) {
  const AccessMode mode = access_of(instruction);
  const Slot base = instruction.operands[0];
  const Argument* const arguments = warp.row<Argument>(instruction.operands[2]);
  const LaneMask all = warp.mask;
  for (LaneMask left = all; left != 0; left &= ~warp.mask) {
    const unsigned lane = first_lane(left);
    uint64_t address = displacement(warp, instruction);
    address += mode.is_wide ? warp.row<uint64_t>(base)[lane] : warp.row<uint32_t>(base)[lane];
    if (mode.space == Space::shared) address = static_cast<uint32_t>(address);
    warp.mask = like_first(arguments, mode.is_wide ? like_first(warp.row<uint64_t>(base), left)
                                                   : like_first(warp.row<uint32_t>(base), left));
    const uint64_t offset = address - warp.block.shared_origin();
    const bool is_plain = mode.space == Space::shared && offset < warp.block.shared_size() &&
                          offset % 8 == 0 && warp.bounds == nullptr;
    const SharedPlace place =
        is_plain ? SharedPlace{&warp.block, static_cast<uint32_t>(offset)}
                 : resolve_shared(warp, instruction, lane, mode, address, mode.size);
    act(Mbarrier{place.block, place.address}, arguments[lane]);
  }
  warp.mask = all;
}

void require_own(const Warp& warp, Mbarrier barrier) {
  if (barrier.block == &warp.block) return;
  throw Trap{FaultKind::illegal_instruction, first_lane(warp.mask),
             "this operation works only on an mbarrier of the thread's own block"};
}

/// `Instruction::mode` has an `extra` of 1 if each lane needs its own token, for `pending_count`.
void arrive_at_object(Warp& warp, const Instruction& instruction, Mbarrier barrier,
                      uint32_t argument) {
  const auto action = instruction.ir->as<MbarrierAction>();
  const bool expects =
      action == MbarrierAction::arrive_expect || action == MbarrierAction::drop_expect;
  const bool drops = action == MbarrierAction::arrive_drop || action == MbarrierAction::drop_expect;
  const AccessMode mode = access_of(instruction);
  const uint32_t count = expects ? 1 : argument;
  MbarrierState& state = barrier.state();
  const LaneMask group = warp.mask;
  const bool are_one =
      mode.extra == 0 &&
      uint64_t{count} * static_cast<unsigned>(std::popcount(group)) <= state.pending;
  for (LaneMask left = group; left != 0; left &= ~warp.mask) {
    warp.mask = are_one ? left : lane_bit[first_lane(left)];
    const auto lanes = static_cast<uint32_t>(std::popcount(warp.mask));
    const auto token = std::bit_cast<uint64_t>(state);
    write_row(warp, instruction.operands[1], [=](unsigned /*lane*/) { return token; });
    if (warp.observer != nullptr)
      warp.observer->phase_arrive(warp.site(instruction), barrier.name(), mode.ordering);
    if (drops) state.expected = (state.expected - lanes * count) & MbarrierState::count_mask;
    barrier.advance(lanes * count, expects ? lanes * argument : 0);
  }
  warp.mask = group;
}

void arrive_in_phase(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  for_each_group<uint32_t>(warp, instruction, [&](Mbarrier barrier, uint32_t argument) {
    arrive_at_object(warp, instruction, barrier, argument);
  });
}

void change_object(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const auto action = instruction.ir->as<MbarrierAction>();
  for_each_group<uint32_t>(warp, instruction, [&](Mbarrier barrier, uint32_t argument) {
    const Site site = warp.site(instruction);
    const auto count = static_cast<uint32_t>(std::popcount(warp.mask));
    if (action == MbarrierAction::expect || action == MbarrierAction::complete) {
      if (warp.observer != nullptr)
        warp.observer->phase_arrive(site, barrier.name(), Ordering::relaxed);
      return barrier.advance(0,
                             count * (action == MbarrierAction::expect ? argument : 0 - argument));
    }
    require_own(warp, barrier);
    if (action == MbarrierAction::init) {
      if (warp.observer != nullptr) warp.observer->phase_init(site, barrier.name());
      barrier.state() = {argument & MbarrierState::count_mask, argument & MbarrierState::count_mask,
                         0, 0};
    } else if (action != MbarrierAction::inval) {
      if (action == MbarrierAction::track) barrier.advance(0 - count, 0);
      warp.block.copies.add_arrival(site, barrier.address);
    }
  });
}

/// The argument is a parity, or a token.
template <class Argument>
void test_phase(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  Cluster& cluster = warp.block.cluster;
  for_each_group<Argument>(warp, instruction, [&](Mbarrier barrier, uint64_t argument) {
    require_own(warp, barrier);
    const uint64_t phase =
        sizeof(Argument) == 8 ? std::bit_cast<MbarrierState>(argument).phase : argument & 1U;
    while (barrier.state().phase == phase && warp.block.copies.complete_one_for(barrier)) {
    }
    const bool has_passed = barrier.state().phase != phase;
    if (has_passed) {
      if (warp.observer != nullptr)
        warp.observer->phase_wait(warp.site(instruction), barrier.name());
      cluster.note_passed_wait(warp);
      warp.note_progress();
    } else if (cluster.note_failed_wait(warp, warp.mask, barrier) % looks_per_wait != 0) {
      return warp.retry(warp.mask);
    } else {
      warp.note_spin();
    }
    warp.set_predicate(instruction.operands[1], has_passed ? all_lanes : 0);
  });
}

uint32_t pending_count(uint64_t token) { return std::bit_cast<MbarrierState>(token).pending; }

Choice choose_mbarrier(const ir::Instruction& step) {
  switch (step.as<MbarrierAction>()) {
    case MbarrierAction::arrive:
    case MbarrierAction::arrive_drop:
    case MbarrierAction::arrive_expect:
    case MbarrierAction::drop_expect: return vectorized<arrive_in_phase>();
    case MbarrierAction::test: return vectorized<test_phase<uint64_t>>();
    case MbarrierAction::test_parity: return vectorized<test_phase<uint32_t>>();
    default: return change_object;
  }
}

}  // namespace

void register_mbarrier(HandlerTable& table) {
  table.add(Opcode::mbarrier, choose_mbarrier);
  table.add(Opcode::pending_count, lanewise<pending_count>);
}

}  // namespace cujit::sim
