#include "sim/exec/instructions/parameters.hpp"

#include <fmt/format.h>

#include <cstring>

#include "sim/exec/decode/function_builder.hpp"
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

void check_storable(const FunctionBuilder& function, Type type) {
  if (type == Type::pred || type == Type::b128) {
    function.malformed(fmt::format("a .{} register cannot be a parameter", name_of(type)));
  }
}

}  // namespace

void emit_field_load(FunctionBuilder& function, Slot to, std::uint32_t offset, Type type) {
  check_storable(function, type);
  const Handler handler = for_storage_type(type, []<class T>(T) { return load_field<T>; });
  function.emit(handler, {to}).offset = offset;
}

void emit_field_store(FunctionBuilder& function, Slot from, std::uint32_t offset, Type type) {
  check_storable(function, type);
  const Handler handler = for_storage_type(type, []<class T>(T) { return store_field<T>; });
  function.emit(handler, {from}).offset = offset;
}

bool emit_named_parameter_access(Decoder& decoder, const ptx::Operand& address, Type type,
                                 std::span<const Slot> values, bool is_store) {
  FunctionBuilder& function = decoder.function();
  const Binding* const binding = function.find_local(address.name);
  if (address.kind != ptx::Operand::Kind::address || binding == nullptr ||
      binding->variable == nullptr || binding->variable->space != Space::param) {
    return false;
  }
  const bool is_kernels = binding->kind == Binding::Kind::kernel_param;
  if (is_kernels && is_store) decoder.malformed("a kernel's parameters are read-only");
  const std::uint64_t size = binding->variable->size;
  const std::uint64_t start = address.number.bits;
  const std::uint64_t end = start + values.size() * size_of(type);
  if (start >= size || end > size) {
    // Hardware reads the neighbouring parameter, so that is checked like any other address.
    if (is_kernels) return false;
    decoder.malformed(
        fmt::format("the access is outside the {} bytes of '{}'", size, address.name));
  }

  auto offset = static_cast<std::uint32_t>(binding->place + start);
  for (const Slot value : values) {
    if (is_store) {
      emit_field_store(function, value, offset, type);
    } else if (!is_kernels) {
      emit_field_load(function, value, offset, type);
    } else {
      const auto choose = []<class T>(T) { return vectorized<load_kernel_parameter<T>>(); };
      function.emit(for_storage_type(type, choose), {value}).offset = offset;
    }
    offset += size_of(type);
  }
  return true;
}

}  // namespace cujit::sim
