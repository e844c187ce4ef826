#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sim/ir/instruction.hpp"

namespace cujit::sim {

/// Bit i stands for lane i.
using LaneMask = std::uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

/// What one lane of a row of T is stored as. Values of up to 32 bits take 32, and the bits above a
/// narrower value mean nothing: a reader truncates.
template <class T>
using Cell = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// Where an operand lives: a row of 32 cells, or one LaneMask for a predicate. Registers,
/// immediates and sinks all look alike to a handler.
class Slot {
 public:
  enum Bank : std::uint8_t { registers, constants };

  Slot() = default;
  /// `offset` is a multiple of 4.
  constexpr Slot(Bank bank, std::uint32_t offset) : bits_{offset | bank} {}

  [[nodiscard]] constexpr unsigned bank() const { return bits_ & 1U; }
  [[nodiscard]] constexpr std::uint32_t offset() const { return bits_ & ~3U; }
  /// All lanes for a predicate written `!p`, else none.
  [[nodiscard]] constexpr LaneMask inversion() const { return 0U - ((bits_ >> 1U) & 1U); }
  [[nodiscard]] constexpr Slot negated() const {
    Slot slot = *this;
    slot.bits_ ^= 2U;
    return slot;
  }
  friend bool operator==(Slot, Slot) = default;

 private:
  std::uint32_t bits_ = constants;  // The first constant is a row of zeros.
};

/// The lanes of a warp, as an instruction that works on registers sees them.
struct Lanes {
  std::array<std::byte*, 2> banks{};
  /// The lanes that execute this instruction, after its guard. Never empty. A handler leaves the
  /// registers of the others as they are.
  LaneMask mask = 0;
  /// Each lane's carry flag, CC.CF.
  LaneMask carry = 0;

  /// The 32 cells of an operand of type T. A destination may be the same row as a source.
  template <class T>
  [[nodiscard]] Cell<T>* row(Slot slot) const {
    return reinterpret_cast<Cell<T>*>(banks[slot.bank()] + slot.offset());
  }

  /// The lanes in which a predicate operand, with its `!`, is true.
  [[nodiscard]] LaneMask predicate(Slot slot) const {
    return *row<LaneMask>(slot) ^ slot.inversion();
  }
  /// Sets a predicate in the executing lanes.
  void set_predicate(Slot slot, LaneMask value) const {
    LaneMask& bits = *row<LaneMask>(slot);
    bits = (bits & ~mask) | (value & mask);
  }
  /// Sets the carry flag in the executing lanes.
  void set_carry(LaneMask value) { carry = (carry & ~mask) | (value & mask); }
};

struct Instruction;
using Handler = void (*)(Lanes&, const Instruction&);

/// An IR instruction, ready for the interpreter. It repeats what handlers read most.
struct Instruction {
  Handler handler = nullptr;
  /// The results, then the sources; but the address of an instruction that `accesses`, or the
  /// members of one that `meets`, come before all.
  const Slot* operands = nullptr;
  Slot guard;
  std::uint32_t mode = 0;      ///< As `Choice::mode`.
  std::int64_t offset = 0;     ///< The constant part of an address, or a jump's distance.
  std::uint32_t symbol = 0;    ///< The variable that an address is relative to, or 0.
  std::uint32_t location = 0;  ///< Names its line; see `Program::locate`.
  std::uint32_t weight = 0;    ///< 1 for the first step of a PTX instruction, else 0.
  const ir::Instruction* ir = nullptr;
  Handler body = nullptr;  ///< What an instruction that `meets` does, once its lanes have.
};

/// The value behind `Instruction::operands[index]`.
inline const ir::Value& operand_at(const ir::Instruction& instruction, std::size_t index) {
  const ir::Role role = instruction.role();
  const std::size_t results = instruction.result_count;
  if ((role != ir::Role::accesses && role != ir::Role::meets) || index > results) {
    return instruction.operands[index];
  }
  return instruction.operands[index == 0 ? results : index - 1];
}

}  // namespace cujit::sim
