#include <iterator>
#include <utility>

#include <algorithm>
#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {

void join_blocks(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  const auto goes_straight = [](const Block& block) {
    return block.taken == no_block && block.next != no_block &&
           (block.code.empty() || block.code.back().role() != Role::stops);
  };
  std::vector<std::uint32_t> entries(blocks.size());
  std::vector<bool> follows_straight(blocks.size());
  entries[0] = 1;
  for (const Block& block : blocks) {
    if (block.taken != no_block) ++entries[block.taken];
    if (block.next != no_block) ++entries[block.next];
    if (goes_straight(block)) follows_straight[block.next] = true;
  }
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    // From the head of each chain, so that no instruction moves twice.
    if (entries[index] == 1 && follows_straight[index]) continue;
    Block& block = blocks[index];
    while (goes_straight(block) && entries[block.next] == 1) {
      Block next = std::exchange(blocks[block.next], {});
      std::ranges::move(next.code, std::back_inserter(block.code));
      block.taken = next.taken;
      block.next = next.next;
    }
  }
}

}  // namespace cujit::sim::ir
