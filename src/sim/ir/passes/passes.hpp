#pragma once

// Each rewrites one function. They run in this order.

#include "sim/ir/program.hpp"

namespace cujit::sim::ir {

/// Appends to a block the one that it alone leads to.
void join_blocks(Function& function);

/// Sends each edge into a block with no code on to where that leads.
void skip_empty_blocks(Function& function);

/// Drops unreachable blocks, and orders the rest so that lanes which have diverged meet again as
/// early as they can, if those in the lowest block always run first.
void order_blocks(Function& function);

/// Makes each block's `next` the one after it, by inverting and adding jumps.
void place_jumps(Function& function);

/// Takes from an atomic the results that nothing reads. It then cannot be waiting for anything.
void drop_unused_results(Function& function);

/// Pins the registers that a `wgmma` uses until its wait, and marks what touches them meanwhile.
/// Products do not stay in flight across a call or a return, as with `ptxas`.
void follow_accumulators(Function& function);

}  // namespace cujit::sim::ir
