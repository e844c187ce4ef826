#pragma once

#include "sim/exec/native_code.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

/// The address that the first executing lane of a load or store is about to use.
std::uint64_t first_address(const Warp& warp, const Instruction& instruction);

/// Once that access has succeeded: the addresses around it that would succeed too, unreported.
NativeWindow window_after(Warp& warp, const Instruction& instruction, std::uint64_t address);

}  // namespace cujit::sim
