#pragma once

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

/// Jumps by `Instruction::offset` instructions.
void branch(Lanes& lanes, const Instruction& instruction);
void exit_thread(Lanes& lanes, const Instruction& instruction);
void return_to_caller(Lanes& lanes, const Instruction& instruction);
/// Faults with the std::string in `Instruction::detail`.
void report_unsupported(Lanes& lanes, const Instruction& instruction);

}  // namespace cujit::sim
