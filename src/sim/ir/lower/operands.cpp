// The part of FunctionBuilder that turns registers and constants into values.

#include <fmt/format.h>

#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/vocabulary.hpp"

namespace cujit::sim::ir {
namespace {

using Kind = ptx::Operand::Kind;

}  // namespace

const ptx::Variable* FunctionBuilder::register_named(std::string_view name) const {
  const Binding* const binding = find_local(name);
  return binding != nullptr && binding->kind == Binding::Kind::reg ? binding->variable : nullptr;
}

std::optional<FunctionBuilder::Declared> FunctionBuilder::find_register(std::string_view name,
                                                                        Part wanted) {
  const std::size_t dot = name.find('.');
  const auto [binding, member] = scopes_.find(name.substr(0, dot));
  if (binding == nullptr && module().thread_variables.contains(name.substr(0, dot))) {
    unsupported("a register or .local variable that is declared outside any function");
  }
  if (binding == nullptr || binding->kind != Binding::Kind::reg) return std::nullopt;

  const ptx::Variable& variable = *binding->variable;
  const unsigned parts = variable.type == Type::b128 ? 2 : variable.vector;
  const unsigned part = dot == std::string_view::npos
                            ? wanted.value_or(0)
                            : element_named(name.substr(dot + 1)).value_or(parts);
  if (part >= parts) malformed(fmt::format("'{}' has too few elements", name));

  const std::uint64_t key = std::uint64_t{binding->place} << 32U | member << 3U | part;
  const Width width = width_of(variable.type);
  const auto [entry, is_new] =
      virtual_registers_.emplace(key, static_cast<std::uint32_t>(function_.registers.size()));
  if (is_new) {
    const std::string_view whole = name.substr(0, dot);
    function_.registers.push_back(
        {parts == 1 ? std::string{whole} : fmt::format("{}.{}", whole, part), width});
  }
  return Declared{{entry->second, width, true}, variable.type};
}

bool FunctionBuilder::needs_resizing(std::string_view name, const Declared& found,
                                     Type type) const {
  if (width_of(found.type) == width_of(type)) return false;
  const bool may_be_wider =
      mnemonic_.starts_with("ld") || mnemonic_.starts_with("st") || mnemonic_.starts_with("cvt");
  if (!may_be_wider || width_of(found.type) != Width::wide || type == Type::pred) {
    malformed(
        fmt::format("'{}' is .{}, where .{} is needed", name, name_of(found.type), name_of(type)));
  }
  return true;
}

Value FunctionBuilder::temporary(Type type) {
  function_.registers.push_back({{}, width_of(type)});
  return {function_.registers.size() - 1, width_of(type), true};
}

void FunctionBuilder::add_offset(Value to, Value from, std::uint64_t offset, Type type) {
  // ptxas takes it, but PTX does not say whether the value or its bits are added to.
  if (type == Type::pred || is_float(type)) unsupported("an offset to what is no integer");
  emit({Opcode::add, size_of(type) >= 8 ? Type::u64 : Type::u32}, {to},
       {from, Value::constant(offset, type)});
}

Value FunctionBuilder::source(const ptx::Operand& operand, Type type, Part part) {
  if (operand.kind == Kind::number) {
    const auto bits = operand.number.as(type);
    if (!bits) malformed(fmt::format("a floating-point literal is no .{} value", name_of(type)));
    return Value::constant(*bits, type);
  }
  if (operand.kind != Kind::name && operand.kind != Kind::element) {
    malformed("an operand must be a register or a constant");
  }
  if (operand.negated && type != Type::pred) malformed("only a predicate can be negated");

  const auto found = find_register(operand.name, part);
  if (!found) {
    const Value value = temporary(type);
    if (!materialise(operand, type, value, part)) {
      malformed(fmt::format("'{}' is not a declared register or variable", operand.name));
    }
    return operand.negated ? value.negated() : value;
  }
  Value value = found->value;
  if (needs_resizing(operand.name, *found, type)) {
    value = compute(conversion(Type::u32, Type::u64), type, {value});
  }
  if (const std::uint64_t offset = byte_offset(operand); offset != 0) {
    const Value sum = temporary(type);
    add_offset(sum, value, offset, is_float(found->type) ? found->type : type);
    return sum;
  }
  return operand.negated ? value.negated() : value;
}

Value FunctionBuilder::wide_source(const ptx::Operand& operand, Extension extension) {
  const ptx::Variable* const variable = register_named(operand.name);
  if (variable == nullptr || variable->type == Type::pred || size_of(variable->type) >= 8) {
    return source(operand, Type::u64);
  }
  const unsigned size = size_of(variable->type);
  const Type bits = size == 1 ? Type::u8 : size == 2 ? Type::u16 : Type::u32;
  const bool keeps_sign =
      extension == Extension::by_type && is_signed(variable->type) && variable->type != Type::s16x2;
  return compute(conversion(Type::u64, keeps_sign ? variable->type : bits), Type::u64,
                 {source(operand, bits)});
}

Value FunctionBuilder::destination(const ptx::Operand& operand, Type type, Part part) {
  if (operand.kind != Kind::name || operand.negated || operand.number.bits != 0) {
    malformed("a destination must be a register");
  }
  if (operand.name == "_") return temporary(type);
  const auto found = find_register(operand.name, part);
  if (!found) malformed(fmt::format("'{}' is not a declared register", operand.name));
  Value value = found->value;
  if (needs_resizing(operand.name, *found, type)) {
    value = temporary(type);
    widenings_.push_back(
        {conversion(Type::u64, is_signed(type) ? Type::s32 : Type::u32), found->value, {value}});
  }
  if (const auto upper =
          found->type == Type::b128 && !part ? find_register(operand.name, 1) : std::nullopt) {
    widenings_.push_back({{Opcode::shr, is_signed(type) ? Type::s64 : Type::u64},
                          upper->value,
                          {found->value, Value::constant(64, Type::u32)}});
  }
  return value;
}

void FunctionBuilder::emit_widenings() {
  for (const Widening& widening : widenings_)
    emit(widening.operation, {widening.to}, widening.from);
}

}  // namespace cujit::sim::ir
