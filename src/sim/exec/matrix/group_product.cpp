// wgmma. A product is worked out only when it is waited for, so that a kernel which uses its
// results or reuses its operands too soon gets the wrong answer.

#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/matrix/claims.hpp"
#include "sim/exec/run/block.hpp"

namespace cujit::sim {
namespace {

using std::uint32_t;
using std::uint64_t;

/// With more, the oldest lands without a wait. Hardware's queue is finite too.
constexpr std::size_t most_in_flight = 64;

Warpgroup& group_of(Warp& warp) { return warp.block.warpgroup(warp.index / warps_in_group); }
FlightQueue& queue_of(Warp& warp) { return group_of(warp)[warp.index % warps_in_group]; }

/// A wait follows the operations' accesses, and all that the four warps did before issuing them.
PhaseBarrier barrier_of(const Warp& warp) {
  return {warp.block.index(), PhaseBarrier::of_warpgroup + warp.index / warps_in_group};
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
  settle_claims(warp, queue, *flight);
}

/// Lands the warp's flights before number `end`. If another warp has yet to issue its part of one,
/// gives false, and the warp executes the instruction again later.
bool land_before(Warp& warp, const Instruction& instruction, uint64_t end) {
  FlightQueue& queue = queue_of(warp);
  if (end <= queue.landed) return true;
  queue.awaited = end;
  if (issued_by_all(group_of(warp)) < end) {
    require_hope(warp, end);
    warp.retry(warp.mask);
    return false;
  }
  const PhaseBarrier barrier = barrier_of(warp);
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
  if (warp.observer != nullptr) {
    warp.observer->async_issue(flight->site, {.ranges = flight->ranges});
    warp.observer->phase_arrive(flight->site, barrier_of(warp), Ordering::release);
  }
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

template <auto Action>
void with_queue(Lanes& lanes, const Instruction& instruction) {
  Action(warp_of(lanes), queue_of(warp_of(lanes)), instruction);
}

/// Meeting is all that it does.
void converge(Lanes& /*lanes*/, const Instruction& /*instruction*/) {}

}  // namespace

void register_warpgroup(HandlerTable& table) {
  table.add(Opcode::converge, converge);
  table.add(Opcode::warpgroup_multiply, issue_product);
  table.add(Opcode::warpgroup_commit, commit_products);
  table.add(Opcode::warpgroup_wait, wait_for_products);
  table.add(Opcode::warpgroup_touch, with_queue<touch_registers>);
  table.add(Opcode::warpgroup_rename, with_queue<rename_registers>);
}

}  // namespace cujit::sim
