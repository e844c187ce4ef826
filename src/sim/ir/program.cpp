#include "sim/ir/program.hpp"

#include "sim/ir/lower/linker.hpp"
#include "sim/ir/passes/passes.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

Program build(std::span<const PtxSource> sources) {
  std::vector<ptx::Module> modules;
  modules.reserve(sources.size());
  for (const PtxSource& source : sources) modules.push_back(ptx::parse(source.text, source.name));
  Program program;
  Linker{modules, program}.run();
  for (Function& function : program.functions) {
    for (const auto pass : {join_blocks, skip_empty_blocks, order_blocks, place_jumps,
                            drop_unused_results, follow_accumulators}) {
      pass(function);
    }
  }
  return program;
}

CodeLocation Program::locate(std::uint32_t location) const {
  const Location& where = locations[location];
  const Unit& unit = units[where.unit];
  CodeLocation result{where.ptx_line, {}};
  for (std::uint32_t node = where.source; node != 0; node = source_nodes[node].inlined_at) {
    const auto file = unit.files.find(source_nodes[node].file);
    if (file != unit.files.end()) result.source.push_back({file->second, source_nodes[node].line});
  }
  return result;
}

}  // namespace cujit::sim::ir
