#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "sim/ir/bulk_copy.hpp"
#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {
namespace {

/// The values that it puts where another block could read them.
std::span<const Value> values_handed_over(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::copy_bulk && instruction.as<BulkCopy::Way>() == BulkCopy::Way::put)
    return instruction.sources().subspan(BulkCopy::rest);
  const bool stores = opcode == Opcode::store || opcode == Opcode::atomic;
  if (!stores || instruction.access.space == Space::local) return {};
  return instruction.sources().subspan(1);
}

bool keeps_addresses(Opcode opcode) {
  using enum Opcode;
  constexpr Opcode keepers[]{move, add,    mad,        select,      convert,
                             pack, unpack, to_generic, from_generic};
  return std::ranges::count(keepers, opcode) != 0;
}

}  // namespace

void mark_stored_mappings(Function& function) {
  const auto has_mapping = [](const Block& block) {
    return std::ranges::count(block.code, Opcode::map_to_block, &Instruction::opcode) != 0;
  };
  if (std::ranges::none_of(function.blocks, has_mapping)) return;

  std::unordered_map<std::uint32_t, std::vector<Instruction*>> writers;
  std::vector<Value> pending;
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      for (const Value& result : instruction.results()) {
        if (result.is_register) writers[result.index()].push_back(&instruction);
      }
      std::ranges::copy(values_handed_over(instruction), std::back_inserter(pending));
    }
  }
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (!value.is_register) continue;
    for (Instruction* writer : std::exchange(writers[value.index()], {})) {
      if (writer->opcode == Opcode::map_to_block) writer->variant = variant_of(Mapping::stored);
      if (keeps_addresses(writer->opcode))
        std::ranges::copy(writer->sources(), std::back_inserter(pending));
    }
  }
}

}  // namespace cujit::sim::ir
