#include <algorithm>
#include <iterator>
#include <utility>

#include "sim/ir/fragment.hpp"
#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {
namespace {

/// Whether it only copies, joins or splits whole halves of words.
bool is_plain_copy(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return (opcode == Opcode::move || opcode == Opcode::pack || opcode == Opcode::unpack) &&
         size_of(instruction.type) >= 2 && size_of(instruction.from) >= 2;
}

/// What may be in flight at a place. A wait leaves alone what is not committed.
struct InFlight {
  bool committed = false;
  bool open = false;

  [[nodiscard]] bool any() const { return committed || open; }

  void pass(const Instruction& instruction) {
    const bool is_certain = instruction.guard == always;
    if (instruction.opcode == Opcode::warpgroup_multiply) open = true;
    if (instruction.opcode == Opcode::warpgroup_commit) *this = {any(), open && !is_certain};
    if (instruction.opcode != Opcode::warpgroup_wait || !is_certain) return;
    if (instruction.variant == 0) committed = false;
    if (instruction.variant == every_product) *this = {};
  }
};

std::vector<InFlight> in_flight_at_starts(const Function& function) {
  std::vector<InFlight> starts(function.blocks.size());
  std::vector<std::uint32_t> work(starts.size());
  for (std::uint32_t i = 0; i < work.size(); ++i) work[i] = i;
  while (!work.empty()) {
    const Block& block = function.blocks[work.back()];
    InFlight state = starts[work.back()];
    work.pop_back();
    for (const Instruction& instruction : block.code) state.pass(instruction);
    for (const std::uint32_t next : {block.taken, block.next}) {
      if (next == no_block) continue;
      InFlight& start = starts[next];
      if (state.committed <= start.committed && state.open <= start.open) continue;
      start = {start.committed || state.committed, start.open || state.open};
      work.push_back(next);
    }
  }
  return starts;
}

/// Pins the registers of products, and gives those that may await a result: accumulators, and
/// whatever they are copied to in flight.
std::vector<bool> pin_registers(Function& function, const std::vector<InFlight>& starts) {
  std::vector<std::uint32_t> work;
  std::vector<std::vector<std::uint32_t>> copies(function.registers.size());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    InFlight state = starts[i];
    for (const Instruction& instruction : function.blocks[i].code) {
      for (const Value& from : instruction.sources()) {
        if (!state.any() || !is_plain_copy(instruction) || !from.is_register) continue;
        for (const Value& to : instruction.results()) copies[from.index()].push_back(to.index());
      }
      state.pass(instruction);
      if (instruction.opcode != Opcode::warpgroup_multiply) continue;
      for (const Value& sum : instruction.results()) work.push_back(sum.index());
      if (!instruction.detail<GroupProduct>().has_a_in_registers) continue;
      for (const Value& a : instruction.sources().last(4)) {
        if (a.is_register) function.registers[a.index()].is_pinned = true;
      }
    }
  }
  std::vector<bool> may_await(copies.size());
  while (!work.empty()) {
    const std::uint32_t index = work.back();
    work.pop_back();
    if (may_await[index]) continue;
    may_await[index] = function.registers[index].is_pinned = true;
    work.insert(work.end(), copies[index].begin(), copies[index].end());
  }
  return may_await;
}

/// Appends an instruction that may run with products in flight, after what it needs first.
void append_in_flight(const Function& function, const std::vector<bool>& may_await,
                      Instruction instruction, std::vector<Instruction>& code) {
  const auto is_pinned = [&](const Value& value) {
    return function.registers[value.index()].is_pinned;
  };
  Instruction first;
  first.guard = instruction.guard;
  first.location = instruction.location;
  if (instruction.opcode == Opcode::call ||
      (instruction.opcode == Opcode::ret && !function.is_kernel)) {
    first.opcode = Opcode::warpgroup_wait;
    first.variant = every_product;
  } else if (is_plain_copy(instruction) && std::ranges::any_of(instruction.results(), is_pinned)) {
    static_cast<Operation&>(first) = {Opcode::warpgroup_rename, instruction.type, 0,
                                      instruction.result_count, instruction.from};
    first.operands = instruction.operands;
  } else {
    instruction.for_each_read([&](const Value& value) {
      if (may_await[value.index()]) first.operands.push_back(value);
    });
    first.variant = static_cast<std::uint32_t>(first.operands.size());
    if (instruction.opcode != Opcode::warpgroup_multiply) {
      std::ranges::copy_if(instruction.results(), std::back_inserter(first.operands), is_pinned);
    }
    if (!first.operands.empty()) first.opcode = Opcode::warpgroup_touch;
  }
  if (first.opcode != Opcode::nothing) code.push_back(std::move(first));
  code.push_back(std::move(instruction));
}

}  // namespace

void follow_accumulators(Function& function) {
  const auto multiplies = [](const Block& block) {
    return std::ranges::count(block.code, Opcode::warpgroup_multiply, &Instruction::opcode) != 0;
  };
  if (std::ranges::none_of(function.blocks, multiplies)) return;
  const std::vector<InFlight> starts = in_flight_at_starts(function);
  const std::vector<bool> may_await = pin_registers(function, starts);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    InFlight state = starts[i];
    std::vector<Instruction>& code = function.blocks[i].code;
    for (Instruction& instruction : std::exchange(code, {})) {
      const bool was_in_flight = state.any();
      state.pass(instruction);
      if (was_in_flight) {
        append_in_flight(function, may_await, std::move(instruction), code);
      } else {
        code.push_back(std::move(instruction));
      }
    }
  }
}

}  // namespace cujit::sim::ir
