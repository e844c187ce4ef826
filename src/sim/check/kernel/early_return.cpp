#include "sim/check/kernel/early_return.hpp"

#include <algorithm>
#include <span>

namespace cujit::sim::check {
namespace {

using ir::Program;
using Node = Program::SourceNode;

const Node& node_at(const Program& program, std::uint32_t location) {
  return program.source_nodes[program.locations[location].source];
}

bool have_same_callers(const Program& program, Node a, Node b) {
  while (a.inlined_at != 0 && b.inlined_at != 0) {
    a = program.source_nodes[a.inlined_at];
    b = program.source_nodes[b.inlined_at];
    if (a.file != b.file || a.line != b.line) return false;
  }
  return a.inlined_at == b.inlined_at;
}

/// The line that leads to `location` in the same inlined call as `place`, if any does.
std::optional<std::uint32_t> line_beside(const Program& program, const Node& place,
                                         std::uint32_t location) {
  for (const Node* node = &node_at(program, location);;
       node = &program.source_nodes[node->inlined_at]) {
    if (have_same_callers(program, *node, place)) return node->line;
    if (node->inlined_at == 0) return std::nullopt;
  }
}

/// What follows the jump that ends `block`, up to the end of the call that it is in.
std::vector<std::uint32_t> rest_of_call(const Program& program, const ir::Function& function,
                                        const ir::Block& block) {
  const Node& place = node_at(program, block.code.back().location);
  std::vector<std::uint32_t> locations;
  for (const ir::Block& later : std::span{function.blocks}.subspan(block.taken)) {
    for (const ir::Instruction& next : later.code) {
      const auto line = line_beside(program, place, next.location);
      // The compiler moves some of the caller's instructions in among these.
      if (!line || next.opcode == ir::Opcode::nothing) continue;
      // In an unrolled loop the next call follows at once, and only its lines give it away.
      if (*line < place.line || (*line == place.line && next.role() == ir::Role::jumps))
        return locations;
      locations.push_back(next.location);
    }
  }
  return locations;
}

/// The index of the block that holds `location`, or their number.
std::size_t block_holding(const ir::Function& function, std::uint32_t location) {
  const auto found = std::ranges::find_if(function.blocks, [&](const ir::Block& block) {
    return std::ranges::count(block.code, location, &ir::Instruction::location) != 0;
  });
  return static_cast<std::size_t>(found - function.blocks.begin());
}

}  // namespace

std::optional<std::vector<std::uint32_t>> way_out_of_function(const Program& program,
                                                              std::uint32_t skipped,
                                                              std::uint32_t access) {
  for (const ir::Function& function : program.functions) {
    const std::size_t count = function.blocks.size();
    const std::size_t sync = block_holding(function, skipped);
    if (sync == count) continue;
    const bool is_left = !function.is_kernel && block_holding(function, access) == count;
    // Blocks are in topological order, so whatever skips one jumps over it.
    for (std::size_t index = sync; index-- > 0;) {
      const ir::Block& block = function.blocks[index];
      if (block.taken == ir::no_block || block.taken <= sync) continue;
      if (is_left || !line_beside(program, node_at(program, block.code.back().location), access)) {
        return rest_of_call(program, function, block);
      }
    }
    break;
  }
  return std::nullopt;
}

}  // namespace cujit::sim::check
