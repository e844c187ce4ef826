#include "sim/ir/lower/parameters.hpp"

#include <fmt/format.h>

#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

FunctionBuilder::Part part_of(ValueShape shape, unsigned element) {
  return shape.count == 1 ? std::nullopt : std::optional{element};
}

}  // namespace

ValueShape shape_of(const ptx::Variable& variable) {
  if (variable.type == Type::b128) return {Type::b64, 2};
  return {variable.type, variable.vector};
}

void emit_field_load(FunctionBuilder& function, Value to, std::uint32_t offset, Type type) {
  function.emit({Opcode::load_field, type}, {to}, {}).offset = offset;
}

void emit_field_store(FunctionBuilder& function, Value from, std::uint32_t offset, Type type) {
  function.emit({Opcode::store_field, type}, {}, {from}).offset = offset;
}

void emit_operand_load(FunctionBuilder& function, const ptx::Operand& to, ValueShape shape,
                       std::uint32_t offset) {
  for (unsigned i = 0; i < shape.count; ++i, offset += size_of(shape.type)) {
    emit_field_load(function, function.destination(to, shape.type, part_of(shape, i)), offset,
                    shape.type);
  }
}

void emit_operand_store(FunctionBuilder& function, const ptx::Operand& from, ValueShape shape,
                        std::uint32_t offset) {
  for (unsigned i = 0; i < shape.count; ++i, offset += size_of(shape.type)) {
    emit_field_store(function, function.source(from, shape.type, part_of(shape, i)), offset,
                     shape.type);
  }
}

bool emit_named_parameter_access(Decoder& decoder, const ptx::Operand& address, Type type,
                                 std::span<const Value> values, bool is_store) {
  FunctionBuilder& function = decoder.function();
  const Binding* const binding = function.find_local(address.name);
  const bool is_memory =
      address.kind == ptx::Operand::Kind::address || address.kind == ptx::Operand::Kind::element;
  if (!is_memory || !address.elements.empty() || binding == nullptr ||
      binding->variable == nullptr || binding->variable->space != Space::param) {
    return false;
  }
  const bool is_kernels = binding->kind == Binding::Kind::kernel_param;
  if (is_kernels && is_store) decoder.malformed("a kernel's parameters are read-only");
  const std::uint64_t size = binding->variable->size;
  const std::uint64_t start = function.byte_offset(address);
  const std::uint64_t end = start + values.size() * size_of(type);
  if (start >= size || end > size) {
    // Hardware reads the neighbouring parameter, so that is checked like any other address.
    if (is_kernels) return false;
    if (size == 0) decoder.unsupported("a parameter of no fixed size");
    decoder.malformed(
        fmt::format("the access is outside the {} bytes of '{}'", size, address.name));
  }

  auto offset = static_cast<std::uint32_t>(binding->place + start);
  for (const Value value : values) {
    if (is_store) {
      emit_field_store(function, value, offset, type);
    } else if (!is_kernels) {
      emit_field_load(function, value, offset, type);
    } else {
      function.emit({Opcode::load_parameter, type}, {value}, {}).offset = offset;
    }
    offset += size_of(type);
  }
  return true;
}

}  // namespace cujit::sim::ir
