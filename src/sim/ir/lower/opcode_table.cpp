#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {

const OpcodeTable& opcode_table() {
  // Never destroyed: a stream's thread may still load a module while the process exits.
  static const OpcodeTable& table = *[] {
    auto* const all = new OpcodeTable;
    register_async_copy(*all);
    register_atomics(*all);
    register_barriers(*all);
    register_bits(*all);
    register_calls(*all);
    register_clusters(*all);
    register_compare(*all);
    register_control(*all);
    register_convert(*all);
    register_floats(*all);
    register_integers(*all);
    register_load_store(*all);
    register_logic(*all);
    register_matrices(*all);
    register_mbarrier(*all);
    register_move(*all);
    register_textures(*all);
    register_tensor_maps(*all);
    register_video(*all);
    register_warp_operations(*all);
    register_warpgroup(*all);
    return all;
  }();
  return table;
}

}  // namespace cujit::sim::ir
