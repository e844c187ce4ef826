// Branches, and the instructions that end or pause a thread.

#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {
namespace {

void miss_every_case(Lanes& lanes, const Instruction& /*instruction*/) {
  throw Trap{FaultKind::invalid_pc, first_lane(lanes.mask), "an index is past its branch table"};
}

void trap(Lanes& lanes, const Instruction& /*instruction*/) {
  throw Trap{FaultKind::trap, first_lane(lanes.mask), "a thread executed a trap"};
}

void sleep_lanes(Lanes& lanes, const Instruction& instruction) {
  constexpr std::uint32_t longest = 1'000'000;
  const Source<std::uint32_t> nanoseconds{lanes, instruction.operands[0]};
  warp_of(lanes).sleep(std::min(nanoseconds[first_lane(lanes.mask)], longest));
}

void await_primary(Lanes& lanes, const Instruction& instruction) {
  const Warp& warp = warp_of(lanes);
  if (warp.observer != nullptr) warp.observer->dependency_wait(warp.site(instruction));
}

void branch(Lanes& lanes, const Instruction& instruction) {
  warp_of(lanes).jump(&instruction + instruction.offset);
}

void exit_thread(Lanes& lanes, const Instruction& /*instruction*/) { warp_of(lanes).exit(); }

void report_unsupported(Lanes& lanes, const Instruction& instruction) {
  throw Trap{FaultKind::unsupported, first_lane(lanes.mask), instruction.ir->detail<std::string>()};
}

}  // namespace

void register_control(HandlerTable& table) {
  table.add(Opcode::jump, branch);
  table.add(Opcode::exit, exit_thread);
  table.add(Opcode::trap, trap);
  table.add(Opcode::miss_cases, miss_every_case);
  table.add(Opcode::unsupported, report_unsupported);
  table.add(Opcode::sleep, sleep_lanes);
  table.add(Opcode::await_primary, await_primary);
  table.add(
      Opcode::launch_dependents, +[](Lanes& /*lanes*/, const Instruction& /*instruction*/) {});
}

}  // namespace cujit::sim
