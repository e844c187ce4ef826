// The part of FunctionBuilder that turns operands into slots.

#include <fmt/format.h>

#include "sim/exec/decode/function_builder.hpp"
#include "sim/exec/instructions/move.hpp"
#include "sim/exec/instructions/special_registers.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim {
namespace {

using Kind = ptx::Operand::Kind;

RegisterClass class_of(Type type) {
  if (type == Type::pred) return RegisterClass::predicate;
  return size_of(type) >= 8 ? RegisterClass::wide : RegisterClass::narrow;
}

/// The element that `.x` or `.r` and their like select.
std::optional<unsigned> element_named(std::string_view suffix) {
  const std::size_t index = std::string_view{"xyzwrgba"}.find(suffix);
  if (suffix.size() != 1 || index == std::string_view::npos) return std::nullopt;
  return static_cast<unsigned>(index % 4);
}

}  // namespace

std::optional<FunctionBuilder::Register> FunctionBuilder::find_register(std::string_view name,
                                                                        unsigned part,
                                                                        bool is_written) {
  const std::size_t dot = name.find('.');
  const auto [binding, member] = scopes_.find(name.substr(0, dot));
  if (binding == nullptr || binding->kind != Binding::Kind::reg) return std::nullopt;

  const ptx::Variable& variable = *binding->variable;
  const unsigned parts = variable.type == Type::b128 ? 2 : variable.vector;
  if (dot != std::string_view::npos) part = element_named(name.substr(dot + 1)).value_or(parts);
  if (part >= parts) malformed(fmt::format("'{}' has too few elements", name));

  const std::uint64_t key = std::uint64_t{binding->place} << 32U | member << 3U | part;
  const auto [entry, is_new] =
      virtual_registers_.emplace(key, static_cast<std::uint32_t>(draft_.registers.size()));
  if (is_new) draft_.registers.push_back({class_of(variable.type), is_written && guard_ == always});
  if (!is_written && entry->second >= first_new_register_) {
    draft_.registers[entry->second].starts_fresh = false;
  }
  return Register{virtual_slot(entry->second), variable.type};
}

bool FunctionBuilder::needs_resizing(std::string_view name, const Register& found,
                                     Type type) const {
  if (class_of(found.type) == class_of(type)) return false;
  const bool may_be_wider =
      mnemonic_.starts_with("ld") || mnemonic_.starts_with("st") || mnemonic_.starts_with("cvt");
  if (!may_be_wider || class_of(found.type) != RegisterClass::wide || type == Type::pred) {
    malformed(
        fmt::format("'{}' is .{}, where .{} is needed", name, name_of(found.type), name_of(type)));
  }
  return true;
}

Slot FunctionBuilder::temporary(RegisterClass kind) {
  draft_.registers.push_back({kind, true});
  return virtual_slot(static_cast<std::uint32_t>(draft_.registers.size() - 1));
}

Slot FunctionBuilder::temporary(Type type) { return temporary(class_of(type)); }

Slot FunctionBuilder::constant(std::uint64_t bits, Type type) {
  if (type == Type::pred) return bits != 0 ? always : Slot{};
  if (linker_.program().constants.size() * sizeof(CacheLine) > ptx::limits::row_bytes) {
    malformed(fmt::format("constants are past the limit of {} bytes", ptx::limits::row_bytes));
  }
  return linker_.constant(bits, size_of(type) >= 8 ? 8 : 4);
}

Slot FunctionBuilder::source(const ptx::Operand& operand, Type type, unsigned part) {
  if (operand.kind == Kind::number) {
    const auto bits = operand.number.as(type);
    if (!bits) malformed(fmt::format("a floating-point literal is no .{} value", name_of(type)));
    return constant(*bits, type);
  }
  if (operand.kind != Kind::name) malformed("an operand must be a register or a constant");
  if (operand.negated && type != Type::pred) malformed("only a predicate can be negated");

  const auto found = find_register(operand.name, part, false);
  Slot slot;
  if (!found) {
    slot = temporary(type);
    if (!materialise(operand, type, slot)) {
      malformed(fmt::format("'{}' is not a declared register or variable", operand.name));
    }
  } else if (operand.number.bits != 0) {
    malformed("only an address can have an offset");
  } else if (needs_resizing(operand.name, *found, type)) {
    slot = temporary(type);
    emit(truncate_handler(), {slot, found->slot});
  } else {
    slot = found->slot;
  }
  return operand.negated ? slot.negated() : slot;
}

Slot FunctionBuilder::destination(const ptx::Operand& operand, Type type, unsigned part) {
  if (operand.kind != Kind::name || operand.negated || operand.number.bits != 0) {
    malformed("a destination must be a register");
  }
  if (operand.name == "_") return temporary(type);
  const auto found = find_register(operand.name, part, true);
  if (!found) malformed(fmt::format("'{}' is not a declared register", operand.name));
  if (!needs_resizing(operand.name, *found, type)) return found->slot;
  return widenings_.emplace_back(Widening{temporary(type), found->slot, is_signed(type)}).from;
}

void FunctionBuilder::emit_widenings() {
  for (const Widening& widening : widenings_) {
    emit(extend_handler(widening.is_signed), {widening.to, widening.from});
  }
}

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

bool FunctionBuilder::materialise(const ptx::Operand& operand, Type type, Slot to) {
  if (operand.kind != Kind::name) return false;
  const Binding* const local = find_local(operand.name);
  const Entity* const global = local == nullptr ? find_global(operand.name) : nullptr;
  if (local == nullptr && global == nullptr) {
    const bool is_special = emit_special_register(*this, operand.name, type, to);
    if (is_special && operand.number.bits != 0) malformed("only an address can have an offset");
    return is_special;
  }
  if (type == Type::pred) return false;

  const bool is_wide = size_of(type) >= 8;
  const auto put = [&](Handler handler, std::uint64_t base, std::uint32_t symbol) {
    Instruction& instruction = emit(handler, {to});
    instruction.offset = static_cast<std::int64_t>(base + operand.number.bits);
    instruction.symbol = symbol;
    return true;
  };
  if (const auto symbol = find_symbol(operand.name)) {
    return put(symbol_address_handler(is_wide), 0, use_symbol(*symbol));
  }
  if (local != nullptr) {
    if (local->kind == Binding::Kind::frame) {
      return put(frame_address_handler(is_wide), local->place, 0);
    }
    return local->kind == Binding::Kind::kernel_param &&
           put(symbol_address_handler(is_wide), local->place, 0);
  }
  if (global->kind == Entity::Kind::undefined) {
    malformed(fmt::format("'{}' is not defined", operand.name), PtxError::Kind::link);
  }
  linker_.program().functions[global->index].is_address_taken = true;
  return put(symbol_address_handler(is_wide), function_address(global->index), 0);
}

Address FunctionBuilder::address(const ptx::Operand& operand, Space space) {
  if (operand.kind != Kind::address || !operand.elements.empty()) {
    malformed("an address must be written [base+offset]");
  }
  Address address;
  address.offset = static_cast<std::int64_t>(operand.number.bits);
  if (operand.name.empty()) return address;
  if (const auto found = find_register(operand.name, 0, false)) {
    if (size_of(found->type) < 4)
      malformed(fmt::format("'{}' cannot hold an address", operand.name));
    address.base = found->slot;
    address.is_wide = size_of(found->type) >= 8;
    return address;
  }

  Space home = Space::local;
  if (const auto symbol = find_symbol(operand.name)) {
    address.symbol = use_symbol(*symbol);
    home = linker_.program().symbols[*symbol].space;
    address.is_wide = space != Space::shared;
  } else {
    const Binding* const local = find_local(operand.name);
    if (local != nullptr && local->kind == Binding::Kind::kernel_param) home = Space::param;
    ptx::Operand variable;
    variable.name = operand.name;
    address.base = source(variable, Type::u64);
  }
  if (space == Space::generic) {
    address.offset = static_cast<std::int64_t>(operand.number.bits + window_of(home));
  } else if (space != home) {
    malformed(fmt::format("'{}' is not in .{} memory", operand.name, name_of(space)));
  }
  return address;
}

}  // namespace cujit::sim
