#pragma once

// Which registers await the results of a wgmma.
//
// Compilers copy, split and join accumulators that are in flight, and count on ptxas to give all
// the names one register. So each 16 bits of a register may hold a claim on half a result, which
// such a move passes on.

#include "sim/exec/matrix/flight.hpp"

namespace cujit::sim {

/// Gives the registers of D to `flight`, and has it add to what they held or awaited.
void take_accumulators(Warp& warp, FlightQueue& queue, Flight& flight);

/// Sets the registers that await the results of `flight`.
void settle_claims(Warp& warp, FlightQueue& queue, const Flight& flight);

/// What `warpgroup_touch` and `warpgroup_rename` do.
void touch_registers(Warp& warp, FlightQueue& queue, const Instruction& instruction);
void rename_registers(Warp& warp, FlightQueue& queue, const Instruction& instruction);

}  // namespace cujit::sim
