#pragma once

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

/// Whether it is an `atom.cas`.
bool is_compare_and_swap(const Instruction& instruction);

}  // namespace cujit::sim
