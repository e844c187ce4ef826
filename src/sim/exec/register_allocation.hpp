#pragma once

#include "sim/exec/program.hpp"

namespace cujit::sim {

/// Gives each register of a routine whose code is listed a home, shared with others that are never
/// live with it.
void allocate_registers(Routine& routine);

}  // namespace cujit::sim
