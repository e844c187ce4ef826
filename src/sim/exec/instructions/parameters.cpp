// Loads and stores of `.param` variables by name, whose bounds lowering has checked.

#include <cstring>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {
namespace {

template <class T>
void load_kernel_parameter(Lanes& lanes, const Instruction& instruction) {
  const auto* const bytes = reinterpret_cast<std::byte*>(warp_of(lanes).grid.parameters.data());
  T value;
  std::memcpy(&value, bytes + instruction.offset, sizeof value);
  write_row(lanes, instruction.operands[0], [=](unsigned /*lane*/) { return value; });
}

std::byte* field_of(const Warp& warp, const Instruction& instruction, unsigned lane) {
  return warp.stack.memory(lane) + warp.frame->base[lane] + instruction.offset;
}

template <class T>
void load_field(Lanes& lanes, const Instruction& instruction) {
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    T value;
    std::memcpy(&value, field_of(warp_of(lanes), instruction, lane), sizeof value);
    return value;
  });
}

template <class T>
void store_field(Lanes& lanes, const Instruction& instruction) {
  const Source<T> values{lanes, instruction.operands[0]};
  for_each_lane(lanes.mask, [&](unsigned lane) {
    const T value = values[lane];
    std::memcpy(field_of(warp_of(lanes), instruction, lane), &value, sizeof value);
  });
}

void load_predicate_field(Lanes& lanes, const Instruction& instruction) {
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    return *field_of(warp_of(lanes), instruction, lane) != std::byte{0};
  });
}

void store_predicate_field(Lanes& lanes, const Instruction& instruction) {
  const LaneMask values = lanes.predicate(instruction.operands[0]);
  for_each_lane(lanes.mask, [&](unsigned lane) {
    *field_of(warp_of(lanes), instruction, lane) = static_cast<std::byte>(values >> lane & 1U);
  });
}

Choice choose_parameter_access(const ir::Instruction& step) {
  const bool stores = step.opcode == Opcode::store_field;
  if (step.type == Type::pred) return stores ? store_predicate_field : load_predicate_field;
  return for_storage_type(step.type, [&]<class T>(T) {
    if (step.opcode == Opcode::load_parameter) return vectorized<load_kernel_parameter<T>>();
    return stores ? store_field<T> : load_field<T>;
  });
}

}  // namespace

void register_parameters(HandlerTable& table) {
  table.add({Opcode::load_parameter, Opcode::load_field, Opcode::store_field},
            choose_parameter_access);
}

}  // namespace cujit::sim
