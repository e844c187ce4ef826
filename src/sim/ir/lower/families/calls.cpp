// call, and the instructions that move the stack pointer.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/parameters.hpp"

namespace cujit::sim::ir {
namespace {

/// A function that PTX may call and the driver provides.
struct Provided {
  std::string_view name;
  Type result = Type::b32;
  std::span<const Type> parameters;
  SystemCall call;
};

constexpr std::array one_pointer{Type::b64};
constexpr std::array two_pointers{Type::b64, Type::b64};
constexpr std::array handle_and_value{Type::b64, Type::b32};
constexpr std::array assertion_parameters{Type::b64, Type::b64, Type::b32, Type::b64, Type::b64};

constexpr Provided provided_functions[] = {
    {"vprintf", Type::b32, two_pointers, SystemCall::print},
    {"__assertfail", Type::b32, assertion_parameters, SystemCall::fail_assertion},
    {"malloc", Type::b64, one_pointer, SystemCall::allocate},
    {"free", Type::b32, one_pointer, SystemCall::deallocate},
    {"cudaGraphSetConditional", Type::b32, handle_and_value, SystemCall::set_condition},
};

/// A call's operands, as written.
struct CallSyntax {
  std::span<const ptx::Operand> results;
  const ptx::Operand* callee = nullptr;
  std::span<const ptx::Operand> arguments;
};

CallSyntax read_call(Decoder& decoder) {
  decoder.accept("uni");
  CallSyntax call;
  std::size_t next = 0;
  const auto at_list = [&] {
    return next < decoder.operand_count() && decoder.operand(next).kind == ptx::Operand::Kind::list;
  };
  if (at_list()) call.results = decoder.operand(next++).elements;
  call.callee = &decoder.operand(next++);
  if (at_list()) call.arguments = decoder.operand(next++).elements;
  // An indirect call ends with a prototype or a list of its targets.
  if (next < decoder.operand_count()) decoder.operand(next);
  return call;
}

std::optional<FrameField> named_field(const FunctionBuilder& function,
                                      const ptx::Operand& operand) {
  const Binding* const binding = function.find_local(operand.name);
  if (binding == nullptr || binding->kind != Binding::Kind::frame) return std::nullopt;
  return FrameField{binding->place, static_cast<std::uint32_t>(binding->variable->size)};
}

/// The shape in which a register or a literal is passed as `formal`, which may be unknown.
ValueShape passed_shape(const FunctionBuilder& function, const ptx::Operand& operand,
                        const ptx::Variable* formal) {
  if (const ptx::Variable* const own = function.register_named(operand.name)) return shape_of(*own);
  if (formal != nullptr) return shape_of(*formal);
  return {operand.number.kind == ptx::Number::Kind::f32 ? Type::f32 : Type::b64};
}

FrameField reserve_passed(FunctionBuilder& function, ValueShape shape) {
  return function.reserve_field(std::max(size_of(shape.type) * shape.count, 8U), 8);
}

/// A function's address of 32 bits is its place in the window of code.
Value callee_address(FunctionBuilder& function, const ptx::Operand& callee) {
  const Value address = function.wide_source(callee, FunctionBuilder::Extension::by_zero);
  const ptx::Variable* const variable = function.register_named(callee.name);
  if (variable == nullptr || size_of(variable->type) >= 8) return address;
  return function.compute({Opcode::add, Type::u64}, Type::u64,
                          {address, Value::constant(code_window, Type::u64)});
}

/// A last parameter that is an array of no fixed size may be left out.
bool takes(const ptx::Function& function, std::size_t arguments) {
  const std::vector<ptx::Variable>& parameters = function.parameters;
  return parameters.size() == arguments ||
         (parameters.size() == arguments + 1 && parameters.back().size == 0);
}

void emit_call(Decoder& decoder, const CallSyntax& call, const Entity* callee) {
  FunctionBuilder& function = decoder.function();
  const ptx::Function* const formal =
      callee == nullptr ? nullptr : &function.linker().syntax_of(callee->index);
  if (formal != nullptr && formal->is_kernel) decoder.malformed("a kernel cannot be called");
  if (formal != nullptr &&
      (!takes(*formal, call.arguments.size()) || formal->results.size() < call.results.size())) {
    decoder.malformed(fmt::format("the arguments do not match those of '{}'", formal->name));
  }

  if (formal != nullptr && !call.arguments.empty() &&
      formal->parameters[call.arguments.size() - 1].size == 0) {
    decoder.unsupported("a parameter of no fixed size");
  }

  CallSite site;
  for (const ptx::Operand& argument : call.arguments) {
    auto field = named_field(function, argument);
    if (!field) {
      const ValueShape shape =
          passed_shape(function, argument,
                       formal == nullptr ? nullptr : &formal->parameters[site.arguments.size()]);
      field = reserve_passed(function, shape);
      emit_operand_store(function, argument, shape, field->offset);
    }
    site.arguments.push_back(*field);
  }
  const auto result_shape = [&](std::size_t i) {
    return passed_shape(function, call.results[i],
                        formal == nullptr ? nullptr : &formal->results[i]);
  };
  for (std::size_t i = 0; i < call.results.size(); ++i) {
    const auto field = named_field(function, call.results[i]);
    site.results.push_back(field ? *field : reserve_passed(function, result_shape(i)));
  }

  if (callee != nullptr) {
    function.function().callees.push_back(callee->index);
    function.emit({.opcode = Opcode::call, .variant = callee->index}, {}, {}).keep(site);
  } else {
    function.function().calls_indirectly = true;
    function.emit({Opcode::call, Type::u64}, {}, {callee_address(function, *call.callee)})
        .keep(site);
  }
  for (std::size_t i = 0; i < call.results.size(); ++i) {
    if (named_field(function, call.results[i])) continue;
    emit_operand_load(function, call.results[i], result_shape(i), site.results[i].offset);
  }
}

void emit_system_call(Decoder& decoder, const CallSyntax& call, const Provided& callee) {
  FunctionBuilder& function = decoder.function();
  if (call.arguments.size() != callee.parameters.size() || call.results.size() > 1) {
    decoder.malformed(fmt::format("the arguments do not match those of '{}'", callee.name));
  }
  const auto field_of = [&](const ptx::Operand& operand, Type type) {
    const auto field = named_field(function, operand);
    if (field && field->size != size_of(type)) {
      decoder.malformed(fmt::format("'{}' must have {} bytes", operand.name, size_of(type)));
    }
    return field;
  };
  Values operands;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Type type = callee.parameters[i];
    const auto field = field_of(call.arguments[i], type);
    operands.push_back(field ? function.temporary(type) : function.source(call.arguments[i], type));
    if (field) emit_field_load(function, operands.back(), field->offset, type);
  }
  const auto result =
      call.results.empty() ? std::nullopt : field_of(call.results[0], callee.result);
  const Value returned = call.results.empty() || result
                             ? function.temporary(callee.result)
                             : function.destination(call.results[0], callee.result);
  function.emit({Opcode::system_call, callee.result, 0, variant_of(callee.call)}, {returned},
                operands);
  if (result) emit_field_store(function, returned, result->offset, callee.result);
}

void decode_call(Decoder& decoder) {
  const CallSyntax call = read_call(decoder);
  FunctionBuilder& function = decoder.function();
  const std::string_view name = call.callee->name;
  if (function.find_local(name) != nullptr) return emit_call(decoder, call, nullptr);

  const Entity* const callee = function.find_global(name);
  if (callee == nullptr || callee->kind == Entity::Kind::symbol) {
    decoder.malformed(fmt::format("'{}' is not a declared function", name));
  }
  if (callee->kind == Entity::Kind::function) return emit_call(decoder, call, callee);
  for (const Provided& provided : provided_functions) {
    if (provided.name == name) return emit_system_call(decoder, call, provided);
  }
  if (name.starts_with("cuda") || name.starts_with("__cuda")) {
    decoder.unsupported(fmt::format("{}: device-side launch and the device runtime", name));
  }
  function.malformed(fmt::format("'{}' is not defined", demangle(std::string{name})),
                     PtxError::Kind::link);
}

void decode_stack(Decoder& decoder) {
  decoder.accept("local");
  const Type type = decoder.type();
  if (type != Type::u32 && type != Type::u64) decoder.malformed("its type must be .u32 or .u64");
  if (decoder.opcode() == "stacksave") return decoder.emit_uniform({Opcode::save_stack, type}, 0);
  if (decoder.opcode() == "stackrestore") {
    return void(decoder.emit({Opcode::restore_stack, type}, {}, {decoder.source(0, type)}));
  }
  const std::int64_t alignment = decoder.operand_count() > 2 ? decoder.literal(2).value_or(0) : 8;
  if (alignment <= 0 || alignment > 0x80'0000 ||
      !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    decoder.malformed("the alignment must be a power of two of at most 2^23");
  }
  decoder.emit_uniform({Opcode::alloca_, type, 0, static_cast<std::uint32_t>(alignment)}, 1);
}

}  // namespace

void register_calls(OpcodeTable& table) {
  table.add("call", decode_call);
  table.add({"alloca", "stacksave", "stackrestore"}, decode_stack);
}

}  // namespace cujit::sim::ir
