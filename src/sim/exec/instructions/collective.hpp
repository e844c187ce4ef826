#pragma once

// Instructions that several lanes of a warp execute together. Usually those lanes are running
// together already. If not, they wait for each other, and may do so at different instructions.

#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

/// The handler of each. It runs `Instruction::body` once all members that have not exited are in
/// its mask. Only lanes with the same body and mode meet.
void gather_members(Lanes& lanes, const Instruction& instruction);

/// Executes one collective whose lanes are all waiting for it, and lets them go on.
/// False if there is none.
bool complete_collective(Warp& warp);

}  // namespace cujit::sim
