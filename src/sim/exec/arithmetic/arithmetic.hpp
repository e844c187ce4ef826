#pragma once

#include "sim/exec/handler_table.hpp"

namespace cujit::sim {

/// Adds every instruction that computes registers from registers, lane by lane.
/// Their handlers need the host's default floating-point environment.
void register_arithmetic(HandlerTable& table);

}  // namespace cujit::sim
