// Branches, and the instructions that end or pause a thread.

#include "sim/exec/instructions/control.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/exec/decode/function_builder.hpp"
#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/warp.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim {
namespace {

void decode_bra(Decoder& decoder) {
  decoder.accept("uni");
  decoder.function().emit_jump(decoder.operand(0).name);
}

/// Sets operands[0] in the lanes whose operands[1] is `Instruction::mode`, and clears it
/// in the others. It takes in operands[2], the guard of the `brx`, to guard a branch in its place.
void select_case(Lanes& lanes, const Instruction& instruction) {
  const Source<std::uint32_t> index{lanes, instruction.operands[1]};
  const LaneMask chosen =
      lanes_where([&](unsigned lane) { return index[lane] == instruction.mode; });
  lanes.set_predicate(instruction.operands[0], chosen & lanes.predicate(instruction.operands[2]));
}

void miss_every_case(Lanes& lanes, const Instruction& /*instruction*/) {
  throw Trap{FaultKind::invalid_pc, first_lane(lanes.mask), "an index is past its branch table"};
}

void decode_brx(Decoder& decoder) {
  if (!decoder.accept("idx")) decoder.malformed(".idx is missing");
  decoder.accept("uni");
  FunctionBuilder& function = decoder.function();
  const Slot index = decoder.source(0, Type::u32);
  const Binding* const table = function.find_local(decoder.operand(1).name);
  if (table == nullptr || table->targets == nullptr) decoder.malformed("it needs .branchtargets");
  if (function.linker().add_branch_cases(table->targets->labels.size()) >
      ptx::limits::branch_cases) {
    decoder.malformed(
        fmt::format("branch cases are past the limit of {}", ptx::limits::branch_cases));
  }
  for (std::uint32_t number = 0; const std::string_view label : table->targets->labels) {
    const Slot chosen = function.temporary(Type::pred);
    function.emit(select_case, {chosen, index, function.guard()}, number++).guard = always;
    function.emit_jump(label, chosen);
  }
  function.emit_stop(miss_every_case);
}

void decode_ret(Decoder& decoder) {
  decoder.accept("uni");
  decoder.function().emit_return();
}

void decode_exit(Decoder& decoder) { decoder.function().emit_stop(exit_thread); }

void trap(Lanes& lanes, const Instruction& /*instruction*/) {
  throw Trap{FaultKind::trap, first_lane(lanes.mask), "a thread executed a trap"};
}

void decode_trap(Decoder& decoder) { decoder.function().emit_stop(trap); }

void sleep(Lanes& lanes, const Instruction& instruction) {
  constexpr std::uint32_t longest = 1'000'000;
  const Source<std::uint32_t> nanoseconds{lanes, instruction.operands[0]};
  warp_of(lanes).sleep(std::min(nanoseconds[first_lane(lanes.mask)], longest));
}

void decode_nanosleep(Decoder& decoder) {
  if (decoder.type() != Type::u32) decoder.malformed("its type must be .u32");
  decoder.emit(sleep, {decoder.source(0, Type::u32)});
}

/// There are no performance counters to trigger.
void decode_pmevent(Decoder& decoder) {
  decoder.accept("mask");
  decoder.literal(0);
}

/// Launches of one stream never overlap here, so there is nothing to signal or wait for.
void decode_griddepcontrol(Decoder& decoder) {
  if (!decoder.accept_one_of({"launch_dependents", "wait"})) decoder.malformed("it has no action");
}

}  // namespace

void branch(Lanes& lanes, const Instruction& instruction) {
  warp_of(lanes).jump(&instruction + instruction.offset);
}

void exit_thread(Lanes& lanes, const Instruction& /*instruction*/) { warp_of(lanes).exit(); }

void report_unsupported(Lanes& lanes, const Instruction& instruction) {
  throw Trap{FaultKind::unsupported, first_lane(lanes.mask),
             *static_cast<const std::string*>(instruction.detail)};
}

void register_control(OpcodeTable& table) {
  table.add("bra", decode_bra);
  table.add("brx", decode_brx);
  table.add("ret", decode_ret);
  table.add("exit", decode_exit);
  table.add("trap", decode_trap);
  table.add("brkpt", decode_trap);
  table.add("nanosleep", decode_nanosleep);
  table.add("pmevent", decode_pmevent);
  table.add("griddepcontrol", decode_griddepcontrol);
}

}  // namespace cujit::sim
