#include "sim/exec/arithmetic/arithmetic.hpp"
#include "sim/exec/instructions/families.hpp"

namespace cujit::sim {

const HandlerTable& handler_table() {
  static const HandlerTable table = [] {
    HandlerTable all;
    register_arithmetic(all);
    register_async_copy(all);
    register_atomics(all);
    register_barriers(all);
    register_bulk_copy(all);
    register_calls(all);
    register_clusters(all);
    register_control(all);
    register_load_store(all);
    register_matrix(all);
    register_matrix_memory(all);
    register_mbarrier(all);
    register_move(all);
    register_parameters(all);
    register_special_registers(all);
    register_surfaces(all);
    register_system_calls(all);
    register_textures(all);
    register_tensor_maps(all);
    register_warp_operations(all);
    register_warpgroup(all);
    return all;
  }();
  return table;
}

}  // namespace cujit::sim
