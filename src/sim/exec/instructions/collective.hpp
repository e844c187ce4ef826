#pragma once

// Instructions that several lanes of a warp execute together. Usually those lanes are running
// together already. If not, they wait for each other, and may do so at different instructions.

#include <cstdint>
#include <span>
#include <vector>

#include "sim/exec/decoder.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

/// A collective's `Instruction::detail`.
struct Collective {
  Handler body = nullptr;
  const void* detail = nullptr;  ///< The family's own.
  std::vector<Type> types;       ///< Of the operands.
  std::size_t outputs = 0;

  [[nodiscard]] bool is_output(std::size_t operand) const {
    return operand >= 1 && operand <= outputs;
  }
};

inline const Collective& collective_of(const Instruction& instruction) {
  return *static_cast<const Collective*>(instruction.detail);
}

/// The `detail` that was given to `CollectiveOperands::emit`.
template <class T>
const T& collective_detail(const Instruction& instruction) {
  return *static_cast<const T*>(collective_of(instruction).detail);
}

/// The operands of a collective's body: [0] is each lane's mask of members, then come the outputs,
/// then the inputs.
class CollectiveOperands {
 public:
  explicit CollectiveOperands(Slot members) : slots_{members}, types_{Type::b32} {}

  /// All outputs are added before any input.
  CollectiveOperands& output(Slot slot, Type type) {
    ++outputs_;
    return input(slot, type);
  }
  CollectiveOperands& input(Slot slot, Type type) {
    slots_.push_back(slot);
    types_.push_back(type);
    return *this;
  }
  CollectiveOperands& outputs(std::span<const Slot> slots, Type type) {
    for (const Slot slot : slots) output(slot, type);
    return *this;
  }
  CollectiveOperands& inputs(std::span<const Slot> slots, Type type) {
    for (const Slot slot : slots) input(slot, type);
    return *this;
  }

  /// Emits the instruction. `body` runs once all members that have not exited are in its mask.
  /// Only lanes with the same `body` and `mode` meet.
  void emit(Decoder& decoder, Handler body, std::uint32_t mode = 0,
            const void* detail = nullptr) const;

 private:
  std::vector<Slot> slots_;
  std::vector<Type> types_;
  std::size_t outputs_ = 0;
};

/// For an `.aligned` instruction, whose members are the whole warp.
inline CollectiveOperands whole_warp(Decoder& decoder) {
  return CollectiveOperands{decoder.constant(all_lanes, Type::b32)};
}

/// The body of `bar.warp.sync`.
void synchronize_lanes(Lanes& lanes, const Instruction& instruction);

/// Executes one collective whose lanes are all waiting for it, and lets them go on.
/// False if there is none.
bool complete_collective(Warp& warp);

}  // namespace cujit::sim
