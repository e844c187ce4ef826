#include "sim/exec/arithmetic/arithmetic.hpp"
#include "sim/exec/decoder.hpp"
#include "sim/exec/instructions/families.hpp"

namespace cujit::sim {

const OpcodeTable& opcode_table() {
  // Never destroyed: a stream's thread may still load a module while the process exits.
  static const OpcodeTable& table = *[] {
    auto* const all = new OpcodeTable;
    for (const auto family :
         {register_arithmetic, register_async_copy, register_atomics, register_barriers,
          register_calls, register_control, register_load_store, register_matrix,
          register_matrix_memory, register_mbarrier, register_move, register_warp_operations}) {
      family(*all);
    }
    return all;
  }();
  return table;
}

}  // namespace cujit::sim
