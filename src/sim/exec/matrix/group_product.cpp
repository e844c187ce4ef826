// wgmma. A product is worked out only when it is waited for, so that a kernel which uses its
// results or reuses its operands too soon gets the wrong answer.
//
// Compilers copy accumulators that are in flight, and count on ptxas to give both names one
// register. So a register holds a claim on a result, and a plain copy passes the claim on.

#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/flight.hpp"
#include "sim/exec/run/block.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

/// With more, the oldest lands without a wait. Hardware's queue is finite too.
constexpr std::size_t most_in_flight = 64;
constexpr std::size_t narrow_row_bytes = sizeof(Row<uint32_t>);

Warpgroup& group_of(Warp& warp) { return warp.block.warpgroup(warp.index / warps_in_group); }
FlightQueue& queue_of(Warp& warp) { return group_of(warp)[warp.index % warps_in_group]; }

Claim claim_of(const FlightQueue& queue, Slot slot) {
  const std::size_t row = slot.offset() / narrow_row_bytes;
  return slot.bank() == Slot::registers && row < queue.claims.size() ? queue.claims[row] : Claim{};
}

void set_claim(FlightQueue& queue, Slot slot, Claim claim) {
  const std::size_t row = slot.offset() / narrow_row_bytes;
  if (row >= queue.claims.size()) queue.claims.resize(row + 1);
  if (claim.flight != nullptr) ++claim.flight->takers[claim.result];
  const Claim old = std::exchange(queue.claims[row], claim);
  if (old.flight != nullptr) --old.flight->takers[old.result];
}

uint64_t issued_by_all(const Warpgroup& group) {
  return std::ranges::min_element(group, {}, &FlightQueue::issued)->issued();
}

/// Throws Trap if no warp can ever issue what this one waits for.
void require_hope(Warp& warp, uint64_t count) {
  const auto warps = warp.block.warps();
  const unsigned first = warp.index / warps_in_group * warps_in_group;
  for (unsigned i = 0; i < warps_in_group; ++i) {
    if (group_of(warp)[i].issued() < count && warps[first + i]->live == 0) {
      throw Trap{FaultKind::illegal_instruction, first_lane(warp.mask),
                 "wgmma needs all four warps of a warpgroup, and one has exited without it"};
    }
  }
  const auto is_stuck = [](const std::unique_ptr<Warp>& other) {
    return queue_of(*other).awaited > issued_by_all(group_of(*other)) ||
           (other->is_blocked() && std::ranges::all_of(other->paths(), [](const Path& path) {
              return path.wait == Path::Wait::barrier;
            }));
  };
  if (std::ranges::all_of(warps, is_stuck)) {
    throw Trap{FaultKind::deadlock, first_lane(warp.mask),
               "deadlock: wgmma needs all four warps of a warpgroup, and one waits in a barrier"};
  }
}

void land_oldest(Warp& warp, FlightQueue& queue, PhaseBarrier barrier) {
  const std::shared_ptr<Flight> flight = queue.flights.front();
  if (!flight->has_read_shared) {
    // One warp's wait frees the shared operands of all four.
    for (FlightQueue& each : group_of(warp)) {
      Flight& part = *each.flights[queue.landed - each.landed];
      part.read_shared(warp.block.shared());
      if (warp.observer != nullptr) {
        warp.observer->async_signal(part.site, {.ranges = part.ranges}, barrier);
      }
    }
    if (warp.observer != nullptr) warp.observer->phase_complete(barrier);
  }
  for_each_lane(flight->a_overwritten, [&](unsigned i) {
    std::copy_n(warp.row<uint32_t>(flight->a_slots()[i]), warp_size, flight->a_rows[i].begin());
  });
  flight->multiply();
  queue.flights.erase(queue.flights.begin());
  ++queue.landed;
  for (std::size_t row = 0; row < queue.claims.size(); ++row) {
    if (queue.claims[row].flight != flight.get()) continue;
    const Slot slot{Slot::registers, static_cast<uint32_t>(row * narrow_row_bytes)};
    flight->get_result(std::exchange(queue.claims[row], {}).result, warp.row<uint32_t>(slot));
  }
}

/// Lands the warp's flights before number `end`. If another warp has yet to issue its part of one,
/// gives false, and the warp executes the instruction again later.
bool land_before(Warp& warp, const Instruction& instruction, uint64_t end) {
  FlightQueue& queue = queue_of(warp);
  if (end <= queue.landed) return true;
  queue.awaited = end;
  if (issued_by_all(group_of(warp)) < end) {
    require_hope(warp, end);
    warp.note_spin();
    warp.jump(&instruction);
    return false;
  }
  const PhaseBarrier barrier{warp.block.index(),
                             PhaseBarrier::of_warpgroup + warp.index / warps_in_group};
  while (queue.landed < end) land_oldest(warp, queue, barrier);
  if (warp.observer != nullptr) warp.observer->phase_wait(warp.site(instruction), barrier);
  warp.note_progress();
  return true;
}

/// Another warp's part of the operation that this one is about to issue, if one is in flight.
const Flight* find_peer(const Warpgroup& group, uint64_t number) {
  const auto* const ahead =
      std::ranges::find_if(group, [&](const FlightQueue& each) { return each.issued() > number; });
  return ahead == group.end() ? nullptr : ahead->flights[number - ahead->landed].get();
}

void take_accumulators(Warp& warp, FlightQueue& queue, Flight& flight) {
  const Slot* const slots = flight.instruction.operands;
  const ir::Instruction& step = *flight.instruction.ir;
  const uint32_t count = step.result_count;
  Flight* const first = claim_of(queue, slots[0]).flight;
  bool continues = flight.adds && first != nullptr && first->takers.size() == count &&
                   first->instruction.ir->type == step.type;
  for (uint32_t i = 0; continues && i < count; ++i) {
    continues = claim_of(queue, slots[i]) == Claim{first, i};
  }
  if (continues) flight.predecessor = first->shared_from_this();
  for (uint32_t i = 0; i < count; ++i) {
    const Claim claim = claim_of(queue, slots[i]);
    if (claim.flight != nullptr) ++claim.flight->takers[claim.result];
    if (!flight.adds || continues) continue;
    if (claim.flight != nullptr) {
      flight.addends.push_back({claim.flight->shared_from_this(), claim.result, i});
    } else {
      flight.set_addend(i, warp.row<uint32_t>(slots[i]));
    }
  }
  for (uint32_t i = 0; i < count; ++i) set_claim(queue, slots[i], {&flight, i});
}

void issue_product(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  if (warp.mask != all_lanes || (warp.index | (warps_in_group - 1)) >= warp.block.warps().size()) {
    throw Trap{FaultKind::illegal_instruction, first_lane(warp.mask),
               "wgmma needs all 128 threads of a warpgroup"};
  }
  FlightQueue& queue = queue_of(warp);
  if (queue.flights.size() == most_in_flight && !land_before(warp, instruction, queue.landed + 1)) {
    return;
  }
  const auto flight =
      std::make_shared<Flight>(warp, instruction, find_peer(group_of(warp), queue.issued()));
  if (warp.observer != nullptr)
    warp.observer->async_issue(flight->site, {.ranges = flight->ranges});
  queue.flights.push_back(flight);
  take_accumulators(warp, queue, *flight);
  warp.note_progress();
}

void commit_products(Lanes& lanes, const Instruction& /*instruction*/) {
  FlightQueue& queue = queue_of(warp_of(lanes));
  // No kernel counts back so far, and one that never waits must not fill the host's memory.
  if (queue.group_ends.size() == 1024) queue.group_ends.erase(queue.group_ends.begin());
  queue.group_ends.push_back(queue.issued());
}

/// The mode is how many of the newest groups may stay in flight.
void wait_for_products(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  FlightQueue& queue = queue_of(warp);
  std::vector<uint64_t>& ends = queue.group_ends;
  if (instruction.mode == ir::every_product) {
    land_before(warp, instruction, queue.issued());
  } else if (ends.size() > instruction.mode) {
    const auto kept = ends.end() - instruction.mode;
    if (land_before(warp, instruction, kept[-1])) ends.erase(ends.begin(), kept);
  }
}

void report_use(Warp& warp, const Instruction& instruction, const Flight& flight, EarlyUse use) {
  if (warp.observer != nullptr) warp.observer->early_use(warp.site(instruction), use, flight.site);
}

/// A register is about to be set. Overwriting the last claim on a result is a mistake, and the
/// result still lands there.
void give_up_claim(Warp& warp, const Instruction& instruction, FlightQueue& queue, Slot slot) {
  const Claim claim = claim_of(queue, slot);
  if (claim.flight == nullptr) return;
  if (claim.flight->takers[claim.result] > 1) return set_claim(queue, slot, {});
  report_use(warp, instruction, *claim.flight, EarlyUse::sum_written);
}

/// Calls `visit(flight, bit)` for each flight that still reads `slot` as part of A.
template <class Visit>
void for_each_reader(const FlightQueue& queue, Slot slot, Visit&& visit) {
  for (const std::shared_ptr<Flight>& flight : queue.flights) {
    for_each_lane(flight->a_in_use, [&](unsigned i) {
      if (flight->a_slots()[i] == slot) visit(*flight, 1U << i);
    });
  }
}

/// Operands: the registers that the next instruction reads, as many as the mode says, and then
/// those that it writes.
void touch_registers(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  FlightQueue& queue = queue_of(warp);
  for (std::size_t i = 0; i < instruction.ir->operands.size(); ++i) {
    const Slot slot = instruction.operands[i];
    if (i < instruction.mode) {
      const Flight* const flight = claim_of(queue, slot).flight;
      if (flight != nullptr) report_use(warp, instruction, *flight, EarlyUse::sum_read);
      continue;
    }
    give_up_claim(warp, instruction, queue, slot);
    for_each_reader(queue, slot, [&](Flight& flight, unsigned bit) {
      flight.a_overwritten |= bit;
      report_use(warp, instruction, flight, EarlyUse::factor_written);
    });
  }
}

void copy_in_flight(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  FlightQueue& queue = queue_of(warp);
  const Slot to = instruction.operands[0];
  const Slot from = instruction.operands[1];
  if (to == from) return;
  const Claim claim = claim_of(queue, from);
  if (claim.flight != nullptr) {
    set_claim(queue, to, claim);
  } else {
    give_up_claim(warp, instruction, queue, to);
  }
  for_each_reader(queue, to, [](Flight& flight, unsigned bit) { flight.a_in_use &= ~bit; });
  blend_row(warp.row<uint32_t>(to), warp.row<uint32_t>(from), warp.mask);
}

/// Meeting is all that it does.
void converge(Lanes& /*lanes*/, const Instruction& /*instruction*/) {}

}  // namespace

void register_warpgroup(HandlerTable& table) {
  table.add(Opcode::converge, converge);
  table.add(Opcode::warpgroup_multiply, issue_product);
  table.add(Opcode::warpgroup_commit, commit_products);
  table.add(Opcode::warpgroup_wait, wait_for_products);
  table.add(Opcode::warpgroup_touch, touch_registers);
  table.add(Opcode::warpgroup_copy, copy_in_flight);
}

}  // namespace cujit::sim
