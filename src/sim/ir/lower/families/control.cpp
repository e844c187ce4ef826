// Branches, and the instructions that end or pause a thread.

#include <fmt/format.h>

#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"
#include "sim/ptx/limits.hpp"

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
  if (function.linker().add_branch_cases(table->targets->labels.size()) >
      ptx::limits::branch_cases) {
    decoder.malformed(
        fmt::format("branch cases are past the limit of {}", ptx::limits::branch_cases));
  }
  for (std::uint32_t number = 0; const std::string_view label : table->targets->labels) {
    // It takes in the guard of the `brx`, to guard a branch in its place.
    const Value is_case = function.temporary(Type::pred);
    const Value chosen = function.temporary(Type::pred);
    function
        .emit({Opcode::compare, Type::u32}, {is_case},
              {index, Value::constant(number++, Type::u32)})
        .guard = always;
    function.emit({Opcode::and_, Type::pred}, {chosen}, {is_case, function.guard()}).guard = always;
    function.emit_jump(label, chosen);
  }
  function.emit_stop(Opcode::miss_cases);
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
