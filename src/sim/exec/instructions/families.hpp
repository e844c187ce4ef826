#pragma once

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

void register_move(OpcodeTable& table);

}  // namespace cujit::sim
