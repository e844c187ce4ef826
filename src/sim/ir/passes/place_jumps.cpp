#include <utility>

#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {

void place_jumps(Function& function) {
  std::vector<Block> blocks;
  std::vector<std::uint32_t> places;
  const auto after_last = [&] { return static_cast<std::uint32_t>(blocks.size()); };
  for (Block& block : function.blocks) {
    places.push_back(after_last());
    const std::size_t following = places.size();
    if (block.taken == following) {
      std::swap(block.taken, block.next);
      block.code.back().guard = block.code.back().guard.negated();
    }
    const std::uint32_t next = block.next;
    const std::uint32_t location = block.code.empty() ? block.location : block.code.back().location;
    const bool is_closed = !block.code.empty() && block.code.back().role() >= Role::jumps;
    blocks.push_back(std::move(block));
    if (next == no_block) continue;
    blocks.back().next = after_last();
    if (next == following) continue;

    Block& last =
        is_closed ? blocks.emplace_back(Block{.code = {}, .location = location}) : blocks.back();
    Instruction& jump = last.code.emplace_back();
    jump.opcode = Opcode::jump;
    jump.location = location;
    last.taken = next;
    last.next = no_block;
  }
  for (Block& block : blocks) {
    if (block.taken != no_block) block.taken = places[block.taken];
    block.code.shrink_to_fit();
  }
  function.blocks = std::move(blocks);
}

}  // namespace cujit::sim::ir
