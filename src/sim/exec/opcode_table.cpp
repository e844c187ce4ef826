#include "sim/exec/arithmetic/arithmetic.hpp"
#include "sim/exec/decoder.hpp"
#include "sim/exec/instructions/families.hpp"

namespace cujit::sim {

const OpcodeTable& opcode_table() {
  // Never destroyed: a stream's thread may still load a module while the process exits.
  static const OpcodeTable& table = *[] {
    auto* const all = new OpcodeTable;
    register_arithmetic(*all);
    register_move(*all);
    return all;
  }();
  return table;
}

}  // namespace cujit::sim
