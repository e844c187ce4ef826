#pragma once

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

void register_async_copy(OpcodeTable& table);
void register_atomics(OpcodeTable& table);
void register_barriers(OpcodeTable& table);
void register_calls(OpcodeTable& table);
void register_control(OpcodeTable& table);
void register_load_store(OpcodeTable& table);
void register_matrix(OpcodeTable& table);
void register_matrix_memory(OpcodeTable& table);
void register_mbarrier(OpcodeTable& table);
void register_move(OpcodeTable& table);
void register_warp_operations(OpcodeTable& table);

}  // namespace cujit::sim
