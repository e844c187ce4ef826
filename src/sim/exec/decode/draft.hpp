#pragma once

// A function between decoding and running: its branches name labels, and its registers are virtual.

#include <cstdint>
#include <vector>

#include "sim/exec/instruction.hpp"

namespace cujit::sim {

/// Registers share storage only within a class, where lanes have the same cells: one lane's
/// writes must never touch what another lane, elsewhere in the code, still needs.
enum class RegisterClass : std::uint8_t { wide, scratch, narrow, predicate };

struct VirtualRegister {
  RegisterClass kind = RegisterClass::narrow;
  /// Its first mention sets it in every lane that gets there, so no earlier value matters.
  bool starts_fresh = false;
};

constexpr Slot virtual_slot(std::uint32_t index) { return {Slot::registers, index * 4}; }
constexpr std::uint32_t virtual_index(Slot slot) { return slot.offset() / 4; }

/// The guard of an instruction that has none.
inline constexpr Slot always = Slot{}.negated();

struct Step {
  enum class Flow : std::uint8_t {
    next,
    jump,  ///< To `label`, in the lanes that pass the guard.
    stop,  ///< The lanes that pass the guard never come back.
  };

  Instruction instruction;
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t label = 0;
  Flow flow = Flow::next;
};

struct Draft {
  std::vector<Step> steps;  ///< The last one stops every lane.
  std::vector<Slot> operands;
  std::vector<std::uint32_t> labels;  ///< The step that each stands before.
  std::vector<VirtualRegister> registers;
};

/// Drops unreachable steps, and orders the rest so that lanes which have diverged meet again as
/// early as they can if those at the lowest address always run first. Each jump's
/// `Instruction::offset` becomes its distance, and `labels` means nothing afterwards.
void lay_out(Draft& draft);

/// After `lay_out`: gives each register a place, shared with others that are never live with it,
/// and rewrites every slot. Gives the bytes that a frame's registers take.
std::uint64_t allocate_registers(Draft& draft);

}  // namespace cujit::sim
