// The part of FunctionBuilder that turns the names of variables, and memory operands, into
// addresses.

#include <fmt/format.h>

#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/special_registers.hpp"

namespace cujit::sim::ir {

std::optional<std::uint32_t> FunctionBuilder::find_symbol(std::string_view name) const {
  if (const Binding* const local = find_local(name)) {
    return local->kind == Binding::Kind::symbol ? std::optional{local->place} : std::nullopt;
  }
  const Entity* const entity = find_global(name);
  if (entity == nullptr || entity->kind != Entity::Kind::symbol) return std::nullopt;
  return entity->index;
}

std::uint32_t FunctionBuilder::use_symbol(std::uint32_t symbol) {
  if (linker_.program().symbols[symbol].space == Space::shared) {
    function_.shared_symbols.push_back(symbol);
  }
  return symbol;
}

std::uint64_t FunctionBuilder::stride_of(std::string_view array) const {
  const Binding* const local = find_local(array);
  const ptx::Variable* const variable =
      local != nullptr ? local->variable : linker_.declaration_of(unit_, array);
  if (variable == nullptr || variable->stride == 0) {
    malformed(fmt::format("'{}' is not a declared array", array));
  }
  return variable->stride;
}

std::uint64_t FunctionBuilder::byte_offset(const ptx::Operand& operand) const {
  const bool counts_elements = operand.kind == ptx::Operand::Kind::element;
  return operand.number.bits * (counts_elements ? stride_of(operand.name) : 1);
}

Value FunctionBuilder::add_index(Value base, const ptx::Operand& element) {
  const Value index = wide_source(element.elements.front(), Extension::by_type);
  return compute({Opcode::mad, Type::u64}, Type::u64,
                 {index, Value::constant(stride_of(element.name), Type::u64), base});
}

bool FunctionBuilder::materialise(const ptx::Operand& operand, Type type, Value to, Part part) {
  const bool is_element = operand.kind == ptx::Operand::Kind::element;
  if (operand.kind != ptx::Operand::Kind::name && !is_element) return false;
  const std::uint64_t offset = byte_offset(operand);
  if (find_local(operand.name) == nullptr && find_global(operand.name) == nullptr) {
    if (!emit_special_register(*this, operand.name, part, type, to)) return false;
    if (offset != 0) add_offset(to, to, offset, type);
    return true;
  }
  if (type == Type::pred) return false;

  const bool is_wide = size_of(type) >= 8;
  if (operand.elements.empty()) return emit_address_of(operand.name, offset, is_wide, to);
  const Value base = temporary(Type::u64);
  if (!emit_address_of(operand.name, offset, true, base)) return false;
  emit(conversion(is_wide ? Type::u64 : Type::u32, Type::u64), {to}, {add_index(base, operand)});
  return true;
}

bool FunctionBuilder::emit_address_of(std::string_view name, std::uint64_t offset, bool is_wide,
                                      Value to) {
  const auto put = [&](Opcode opcode, std::uint64_t base, std::uint32_t symbol) {
    Instruction& instruction = emit({opcode, is_wide ? Type::u64 : Type::u32}, {to}, {});
    instruction.offset = static_cast<std::int64_t>(base + offset);
    instruction.symbol = symbol;
    return true;
  };
  if (const auto symbol = find_symbol(name)) {
    return put(Opcode::address_of, 0, use_symbol(*symbol));
  }
  if (const Binding* const local = find_local(name)) {
    if (local->kind == Binding::Kind::frame) {
      return put(Opcode::frame_address, local->place, 0);
    }
    return local->kind == Binding::Kind::kernel_param && put(Opcode::address_of, local->place, 0);
  }
  const Entity& global = *find_global(name);
  if (global.kind == Entity::Kind::undefined) {
    malformed(fmt::format("'{}' is not defined", name), PtxError::Kind::link);
  }
  linker_.program().functions[global.index].is_address_taken = true;
  return put(Opcode::address_of, function_address(global.index), 0);
}

Address FunctionBuilder::address(const ptx::Operand& operand, Space space) {
  if (operand.kind != ptx::Operand::Kind::element &&
      (operand.kind != ptx::Operand::Kind::address || !operand.elements.empty())) {
    malformed("an address must be written [base+offset] or array[index]");
  }
  Address address = address_at(operand.name, byte_offset(operand), space);
  if (!operand.elements.empty()) {
    if (address.base.width != Width::wide) {
      address.base = compute(conversion(Type::u64, Type::u32), Type::u64, {address.base});
    }
    address.base = add_index(address.base, operand);
  }
  return address;
}

Address FunctionBuilder::address_at(std::string_view name, std::uint64_t offset, Space space) {
  Address address;
  address.offset = static_cast<std::int64_t>(offset);
  if (name.empty()) return address;
  const auto found = find_register(name, {});
  if (found && size_of(found->type) >= 4) {
    address.base = found->value;
    return address;
  }

  Space home = Space::local;
  if (const auto symbol = find_symbol(name)) {
    address.symbol = use_symbol(*symbol);
    home = linker_.program().symbols[*symbol].space;
    if (space == Space::shared) address.base = Value::constant(0, Type::u32);
  } else {
    ptx::Operand base;
    base.name = name;
    address.base = wide_source(base, Extension::by_zero);
    const Binding* const local = find_local(name);
    // A register, declared or special, may point into any space.
    if (found || local == nullptr) return address;
    if (local->kind == Binding::Kind::kernel_param) home = Space::param;
  }
  if (space == Space::generic) {
    address.offset = static_cast<std::int64_t>(offset + window_of(home));
  } else if (space != home) {
    malformed(fmt::format("'{}' is not in .{} memory", name, name_of(space)));
  }
  return address;
}

}  // namespace cujit::sim::ir
