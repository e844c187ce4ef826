#include <utility>

#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {

void skip_empty_blocks(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  const auto skip = [&](std::uint32_t& edge) {
    std::uint32_t end = edge;
    while (end != no_block && blocks[end].code.empty()) end = blocks[end].next;
    // Shortening the whole chain keeps this linear.
    for (std::uint32_t at = std::exchange(edge, end); at != end;)
      at = std::exchange(blocks[at].next, end);
  };
  for (Block& block : blocks) {
    skip(block.taken);
    skip(block.next);
  }
}

}  // namespace cujit::sim::ir
