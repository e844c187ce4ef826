#include <algorithm>

#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {

void drop_unused_results(Function& function) {
  std::vector<bool> is_read(function.registers.size());
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.code) {
      instruction.for_each_read([&](const Value& value) { is_read[value.index()] = true; });
    }
  }
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      if (instruction.opcode != Opcode::atomic ||
          std::ranges::any_of(instruction.results(),
                              [&](const Value& value) { return is_read[value.index()]; })) {
        continue;
      }
      Values& operands = instruction.operands;
      operands.erase(operands.begin(), operands.begin() + instruction.result_count);
      instruction.result_count = 0;
    }
  }
}

}  // namespace cujit::sim::ir
