#pragma once

// Loads and stores of `.param` variables by name. Their bounds are known, so nothing is checked
// while they run.

#include <cstdint>
#include <span>

#include "sim/ir/lower/decoder.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

/// Between a register and the bytes at `offset` in the frame.
void emit_field_load(FunctionBuilder& function, Value to, std::uint32_t offset, Type type);
void emit_field_store(FunctionBuilder& function, Value from, std::uint32_t offset, Type type);

/// How a register's value lies in memory: `count` elements of `type`, side by side.
struct ValueShape {
  Type type = Type::b32;
  unsigned count = 1;
};

ValueShape shape_of(const ptx::Variable& variable);

/// Between an operand, which may be a vector, and the bytes at `offset` in the frame.
void emit_operand_load(FunctionBuilder& function, const ptx::Operand& to, ValueShape shape,
                       std::uint32_t offset);
void emit_operand_store(FunctionBuilder& function, const ptx::Operand& from, ValueShape shape,
                        std::uint32_t offset);

/// Emits an `ld.param` or `st.param` of `values` if `address` names a variable; else gives false.
bool emit_named_parameter_access(Decoder& decoder, const ptx::Operand& address, Type type,
                                 std::span<const Value> values, bool is_store);

}  // namespace cujit::sim::ir
