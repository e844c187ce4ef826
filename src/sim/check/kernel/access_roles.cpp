#include "sim/check/kernel/access_roles.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

namespace cujit::sim::check {
namespace {

using ir::Opcode;

bool is_strong_access(const ir::Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return (opcode == Opcode::load || opcode == Opcode::store || opcode == Opcode::atomic) &&
         instruction.access.ordering != Ordering::weak;
}

/// Whether what it stores may come back to steer a branch: in a callee, in a build with no
/// optimisation, or in the rest of the block.
bool passes_values_on(const ir::Instruction& instruction) {
  return instruction.opcode == Opcode::store_field ||
         (instruction.opcode == Opcode::store && instruction.access.space != Space::global &&
          instruction.access.ordering == Ordering::weak);
}

std::vector<const ir::Function*> reachable_from(const ir::Program& program, std::uint32_t kernel) {
  std::unordered_set<std::uint32_t> seen{kernel};
  std::vector<const ir::Function*> functions{&program.functions[kernel]};
  const auto add = [&](std::uint32_t index) {
    if (seen.insert(index).second) functions.push_back(&program.functions[index]);
  };
  bool has_indirect = false;
  for (std::size_t done = 0; done < functions.size();) {
    const ir::Function& function = *functions[done++];
    std::ranges::for_each(function.callees, add);
    if (!function.calls_indirectly || std::exchange(has_indirect, true)) continue;
    for (std::uint32_t index = 0; index < program.functions.size(); ++index) {
      if (program.functions[index].is_address_taken) add(index);
    }
  }
  return functions;
}

/// Finds the strong reads that registers are computed from.
class Slices {
 public:
  explicit Slices(const ir::Function& function) : writers_(function.registers.size()) {
    for (std::size_t block = 0; block < function.blocks.size(); ++block) {
      for (const ir::Instruction& instruction : function.blocks[block].code) {
        for (const ir::Value& result : instruction.results()) {
          if (result.is_register) writers_[result.index()].push_back({&instruction, block});
        }
      }
    }
  }

  void add(const ir::Value& value) {
    if (value.is_register && seen_.insert(value.index()).second) pending_.push_back(value.index());
  }

  /// Calls `visit` for those that the values added so far depend on, within a range of blocks.
  template <class Visit>
  void follow(std::size_t first, std::size_t last, const Visit& visit) {
    while (!pending_.empty()) {
      const std::uint32_t index = pending_.back();
      pending_.pop_back();
      for (const auto& [writer, block] : writers_[index]) {
        if (block < first || block > last) continue;
        if (is_strong_access(*writer)) visit(*writer);
        if (writer->role() != ir::Role::accesses)
          writer->for_each_read([&](const ir::Value& read) { add(read); });
      }
    }
    seen_ = {};
  }

 private:
  std::vector<std::vector<std::pair<const ir::Instruction*, std::size_t>>> writers_;
  std::unordered_set<std::uint32_t> seen_;
  std::vector<std::uint32_t> pending_;
};

}  // namespace

AccessRoles::AccessRoles(const ir::Program& program, std::uint32_t kernel_function) {
  const std::vector functions = reachable_from(program, kernel_function);
  for (const ir::Function* function : functions) {
    for (const ir::Block& block : function->blocks) {
      for (const ir::Instruction& instruction : block.code) {
        opcodes_.set(static_cast<std::size_t>(instruction.opcode));
        if (!is_strong_access(instruction)) continue;
        has_volatile_ |= instruction.access.ordering == Ordering::volatile_;
        if (instruction.opcode == Opcode::atomic && instruction.results().empty())
          roles_[instruction.location] = Role::blind;
      }
    }
  }
  if (!has_volatile_) return;
  for (const ir::Function* function : functions) classify(*function);
}

void AccessRoles::classify(const ir::Function& function) {
  const std::vector<ir::Block>& blocks = function.blocks;
  const auto promote_to = [this](Role role) {
    return [this, role](const ir::Instruction& read) {
      const bool swaps = read.opcode == Opcode::atomic && read.as<ir::Update>() == ir::Update::cas;
      roles_[read.location] = swaps ? Role::lock : role;
    };
  };
  Slices slices{function};
  for (const ir::Block& block : blocks) {
    for (const ir::Instruction& instruction : block.code) {
      slices.add(instruction.guard);
      if (!passes_values_on(instruction)) continue;
      for (const ir::Value& value : instruction.sources()) slices.add(value);
    }
  }
  slices.follow(0, blocks.size(), promote_to(Role::test));

  // The blocks of a loop lie together, and the last of them jumps back.
  for (std::size_t last = 0; last < blocks.size(); ++last) {
    const std::size_t first = blocks[last].taken;
    for (std::size_t index = first; index <= last; ++index) {
      const ir::Block& block = blocks[index];
      if (block.taken != ir::no_block && (block.taken <= first || block.taken > last))
        slices.add(block.code.back().guard);
    }
    if (first <= last) slices.follow(first, last, promote_to(Role::poll));
  }
}

}  // namespace cujit::sim::check
