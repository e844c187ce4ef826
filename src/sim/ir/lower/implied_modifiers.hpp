#pragma once

#include <string_view>
#include <vector>

#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

/// Adds to an instruction's `modifiers` those that are required now, and that PTX as old as
/// `module` leaves unsaid.
void add_implied_modifiers(const ptx::Module& module, std::string_view opcode,
                           std::vector<std::string_view>& modifiers);

}  // namespace cujit::sim::ir
