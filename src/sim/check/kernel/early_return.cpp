#include "sim/check/kernel/early_return.hpp"

#include <algorithm>
#include <span>

#include "sim/exec/instructions/control.hpp"

namespace cujit::sim::check {
namespace {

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

/// What follows `jump`, up to the end of the call that it is in.
std::vector<std::uint32_t> rest_of_call(const Program& program, const Function& function,
                                        const Instruction& jump) {
  const Node& place = node_at(program, jump.location);
  std::vector<std::uint32_t> locations;
  for (const Instruction& next :
       std::span{&jump + jump.offset, std::to_address(function.code.end())}) {
    const auto line = line_beside(program, place, next.location);
    // The compiler moves some of the caller's instructions in among these.
    if (!line) continue;
    // In an unrolled loop the next call follows at once, and only its lines give it away.
    if (*line < place.line || (*line == place.line && next.handler == branch)) break;
    locations.push_back(next.location);
  }
  return locations;
}

}  // namespace

std::optional<std::vector<std::uint32_t>> way_out_of_function(const Program& program,
                                                              std::uint32_t skipped,
                                                              std::uint32_t access) {
  for (const Function& function : program.functions) {
    const std::vector<Instruction>& code = function.code;
    const auto sync = std::ranges::find(code, skipped, &Instruction::location);
    if (sync == code.end()) continue;
    const bool is_left =
        !function.is_kernel && std::ranges::count(code, access, &Instruction::location) == 0;
    // Blocks are laid out in topological order, so whatever skips an instruction jumps over it.
    for (auto jump = sync; jump != code.begin();) {
      --jump;
      if (jump->handler != branch || jump->offset <= sync - jump) continue;
      if (is_left || !line_beside(program, node_at(program, jump->location), access))
        return rest_of_call(program, function, *jump);
    }
    break;
  }
  return std::nullopt;
}

}  // namespace cujit::sim::check
