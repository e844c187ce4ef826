#pragma once

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

/// operands[0] = the low 32 bits of operands[1].
Handler truncate_handler();
/// operands[0] = the 32 bits of operands[1], extended to 64.
Handler extend_handler(bool is_signed);
/// operands[0] = `Instruction::offset` plus the address of `Instruction::symbol`.
Handler symbol_address_handler(bool is_wide);
/// operands[0] = `Instruction::offset` plus the local address of the lane's frame.
Handler frame_address_handler(bool is_wide);

}  // namespace cujit::sim
