#pragma once

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

/// Gives lanes that waited at the barrier `instruction` its result, if it is a `bar.red`.
/// Of the `threads` that arrived, `votes` had a true predicate.
void deliver_reduction(const Lanes& lanes, const Instruction& instruction, unsigned votes,
                       unsigned threads);

}  // namespace cujit::sim
