#pragma once

#include "sim/exec/handler_table.hpp"

namespace cujit::sim {

void register_async_copy(HandlerTable& table);
void register_atomics(HandlerTable& table);
void register_barriers(HandlerTable& table);
void register_bulk_copy(HandlerTable& table);
void register_calls(HandlerTable& table);
void register_clusters(HandlerTable& table);
void register_control(HandlerTable& table);
void register_load_store(HandlerTable& table);
void register_matrix(HandlerTable& table);
void register_matrix_memory(HandlerTable& table);
void register_mbarrier(HandlerTable& table);
void register_move(HandlerTable& table);
void register_parameters(HandlerTable& table);
void register_special_registers(HandlerTable& table);
void register_surfaces(HandlerTable& table);
void register_system_calls(HandlerTable& table);
void register_textures(HandlerTable& table);
void register_tensor_maps(HandlerTable& table);
void register_warp_operations(HandlerTable& table);
void register_warpgroup(HandlerTable& table);

}  // namespace cujit::sim
