// Branches, and the instructions that end or pause a thread.

#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

void decode_bra(Decoder& decoder) {
  decoder.accept("uni");
  decoder.function().emit_jump(decoder.operand(0).name);
}

void decode_brx(Decoder& decoder) {
  if (!decoder.accept("idx")) decoder.malformed(".idx is missing");
  decoder.accept("uni");
  FunctionBuilder& function = decoder.function();
  const Value index = decoder.source(0, Type::u32);
  const Binding* const table = function.find_local(decoder.operand(1).name);
  if (table == nullptr || table->targets == nullptr) decoder.malformed("it needs .branchtargets");
  function.emit_indexed_jump(*table->targets, index);
}

void decode_ret(Decoder& decoder) {
  decoder.accept("uni");
  decoder.function().emit_return();
}

void decode_exit(Decoder& decoder) { decoder.function().emit_stop(Opcode::exit); }

void decode_trap(Decoder& decoder) { decoder.function().emit_stop(Opcode::trap); }

void decode_nanosleep(Decoder& decoder) {
  if (decoder.type() != Type::u32) decoder.malformed("its type must be .u32");
  decoder.emit({Opcode::sleep, Type::u32}, {}, {decoder.source(0, Type::u32)});
}

/// There are no performance counters to trigger.
void decode_pmevent(Decoder& decoder) {
  decoder.accept("mask");
  decoder.literal(0);
}

/// Launches of one stream never overlap here, so only the checks care for these.
void decode_griddepcontrol(Decoder& decoder) {
  const auto action = decoder.accept_one_of({"launch_dependents", "wait"});
  if (!action) decoder.malformed("it has no action");
  decoder.emit({*action == 0 ? Opcode::launch_dependents : Opcode::await_primary}, {}, {});
}

}  // namespace

void register_control(OpcodeTable& table) {
  table.add("bra", decode_bra);
  table.add("brx", decode_brx);
  table.add("ret", decode_ret);
  table.add("exit", decode_exit);
  table.add({"trap", "brkpt"}, decode_trap);
  table.add("nanosleep", decode_nanosleep);
  table.add("pmevent", decode_pmevent);
  table.add("griddepcontrol", decode_griddepcontrol);
}

}  // namespace cujit::sim::ir
