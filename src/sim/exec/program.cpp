// Assembles the IR: gives each instruction its handler, and each operand its row.

#include "sim/exec/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "sim/exec/handler_table.hpp"
#include "sim/exec/instructions/collective.hpp"
#include "sim/exec/probes.hpp"
#include "sim/exec/register_allocation.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim {
namespace {

/// Handlers that several operations share read this many operands, whatever the operation has.
constexpr std::size_t operands_computed_with = 4;

class Assembler {
 public:
  explicit Assembler(Program& program) : program_{program} {
    constant(ir::Value::constant(0, Type::u64));
  }

  Routine assemble(const ir::Function& function) {
    Routine routine;
    routine.function = &function;
    list_instructions(routine);
    allocate_registers(routine);
    check_limit("live registers", routine.register_bytes, " a warp", routine.code.front());
    std::vector<std::size_t> first_operands;
    for (Instruction& instruction : routine.code) {
      first_operands.push_back(routine.operands.size());
      if (instruction.handler == nullptr) choose_handler(instruction);
      add_operands(routine, instruction);
      check_limit("constants", program_.constants.size() * sizeof(CacheLine), "", instruction);
    }
    for (std::size_t i = 0; i < routine.code.size(); ++i) {
      routine.code[i].operands = routine.operands.data() + first_operands[i];
    }
    return routine;
  }

 private:
  void list_instructions(Routine& routine) const {
    std::vector<Instruction>& code = routine.code;
    const std::vector<ir::Block>& blocks = routine.function->blocks;
    const auto index = static_cast<std::size_t>(routine.function - program_.functions.data());
    auto probes = program_.probes ? program_.probes->of(index) : std::span<const Probe>{};
    const auto add_probes_before = [&](const ir::Instruction* step) {
      for (; !probes.empty() && probes[0].code.data() == step; probes = probes.subspan(1)) {
        code.push_back(assemble_probe(probes[0]));
      }
    };
    for (const ir::Block& block : blocks) {
      routine.starts.push_back(static_cast<std::uint32_t>(code.size()));
      add_probes_before(block.code.data());
      for (const ir::Instruction& step : block.code) {
        add_probes_before(&step);
        if (step.opcode == Opcode::nothing) continue;
        code.push_back({.guard = {},
                        .offset = step.offset,
                        .symbol = step.symbol,
                        .location = step.location,
                        .weight = step.is_first ? 1U : 0U,
                        .ir = &step});
      }
    }
    routine.starts.push_back(static_cast<std::uint32_t>(code.size()));
    code.shrink_to_fit();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i].taken == ir::no_block) continue;
      const std::uint32_t jump = routine.starts[i + 1] - 1;
      code[jump].offset = std::int64_t{routine.starts[blocks[i].taken]} - jump;
    }
  }

  static void choose_handler(Instruction& instruction) {
    const ir::Instruction& step = *instruction.ir;
    const Choice choice = handler_table().choose(step);
    instruction.handler = choice.handler;
    instruction.mode =
        choice.mode.value_or(step.role() == ir::Role::accesses ? step.access.pack() : step.variant);
    if (step.role() == ir::Role::meets) {
      instruction.body = std::exchange(instruction.handler, gather_members);
    }
  }

  void add_operands(Routine& routine, Instruction& instruction) {
    const auto slot_of = [&](const ir::Value& value) {
      const Slot slot = value.is_register
                            ? Slot{Slot::registers, routine.homes[value.index()].offset}
                            : constant(value);
      return value.is_negated ? slot.negated() : slot;
    };
    const ir::Instruction& step = *instruction.ir;
    instruction.guard = slot_of(step.guard);
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      routine.operands.push_back(slot_of(operand_at(step, i)));
    }
    if (step.role() != ir::Role::computes || step.sources().empty()) return;
    for (std::size_t i = step.operands.size(); i < operands_computed_with; ++i) {
      routine.operands.push_back(slot_of(step.sources().front()));
    }
  }

  /// A row with the value in each cell. Its first word also serves as a predicate.
  Slot constant(const ir::Value& value) {
    const std::size_t cell_bytes = value.width == ir::Width::wide || value.bits == 0 ? 8 : 4;
    std::vector<CacheLine>& bank = program_.constants;
    const std::size_t first = bank.size();
    const auto [entry, is_new] = constants_[cell_bytes / 8].emplace(
        value.bits, Slot{Slot::constants, static_cast<std::uint32_t>(first * sizeof(CacheLine))});
    if (is_new) {
      bank.resize(first + cell_bytes * warp_size / sizeof(CacheLine));
      auto* const cells = reinterpret_cast<std::byte*>(&bank[first]);
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        std::memcpy(cells + lane * cell_bytes, &value.bits, cell_bytes);
      }
    }
    return entry->second;
  }

  void check_limit(const char* what, std::uint64_t bytes, const char* of,
                   const Instruction& at) const {
    if (bytes <= ptx::limits::row_bytes) return;
    const ir::Program::Location& where = program_.locations[at.location];
    throw PtxError{
        program_.units[where.unit].name, where.ptx_line,
        fmt::format("{} are past the limit of {} bytes{}", what, ptx::limits::row_bytes, of)};
  }

  Program& program_;
  std::array<std::unordered_map<std::uint64_t, Slot>, 2> constants_;  // Of 4 and of 8 bytes.
};

}  // namespace

Program::Program(ir::Program lowered, Counting counting) : ir::Program{std::move(lowered)} {
  if (counting != Counting::nothing) probes = std::make_shared<const Probes>(*this, counting);
  Assembler assembler{*this};
  routines.reserve(functions.size());
  for (const ir::Function& function : functions) routines.push_back(assembler.assemble(function));
  for (KernelInfo& kernel : kernels) {
    // Never more than 64, with which a block of any size fits: a guess must not refuse a launch.
    const auto estimate = static_cast<unsigned>(std::clamp<std::uint64_t>(
        routines[plans[kernel.index].function].register_bytes / (4 * warp_size), 8, 64));
    kernel.registers = kernel.registers == 0 ? estimate : std::min(estimate, kernel.registers);
  }
}

}  // namespace cujit::sim
