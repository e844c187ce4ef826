#pragma once

#include "sim/exec/arithmetic/format.hpp"

namespace cujit::sim::arithmetic {

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

/// For `Opcode::round`.
Choice choose_round(const ir::Instruction& step);

Choice choose_float_to_float(const ir::Instruction& step);

}  // namespace cujit::sim::arithmetic
