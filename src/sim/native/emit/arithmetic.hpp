#pragma once

// Each gives the bits that the interpreter's handler would, or nothing if it is for the handler.

#include <span>

#include "sim/ir/instruction.hpp"
#include "sim/native/emit/expr.hpp"
#include "sim/native/emit/target.hpp"

namespace cujit::sim::native {

using Operands = std::span<const Expr>;

Expr compute_integer(const ir::Instruction& step, Operands in);
/// An f32 that is given as a float may be any NaN.
Expr compute_float(const ir::Instruction& step, Operands in, const Target& target);
Expr compute_conversion(const ir::Instruction& step, Operands in, const Target& target);

/// A cell's value as `type`, extended to the whole cell.
Expr as_type(Expr cell, Type type);

}  // namespace cujit::sim::native
