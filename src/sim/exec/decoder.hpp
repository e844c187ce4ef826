#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/exec/instruction.hpp"
#include "sim/ptx/type.hpp"

namespace cujit::sim {

namespace ptx {
struct Operand;
struct Operation;
}  // namespace ptx

class FunctionBuilder;

/// One PTX instruction, as its family reads it. The family takes the modifiers it knows, asks for
/// the operands and emits a handler. A modifier that is left over makes the instruction
/// unsupported, and an operand that is left over makes it malformed: nothing is ignored unseen.
///
/// Modifiers are written without their dot. Operands count from 0, as written.
class Decoder {
 public:
  Decoder(FunctionBuilder& function, const ptx::Operation& operation);

  /// "add" for `add.rn.f32`.
  [[nodiscard]] std::string_view opcode() const;
  /// 90 for `.target sm_90`.
  [[nodiscard]] unsigned target() const;

  /// Takes `modifier`, wherever it stands. False if it is absent.
  bool accept(std::string_view modifier);
  /// Takes the first modifier that is among `choices`, and gives its index there.
  std::optional<unsigned> accept_one_of(std::span<const std::string_view> choices);
  std::optional<unsigned> accept_one_of(std::initializer_list<std::string_view> choices) {
    return accept_one_of(std::span{choices.begin(), choices.size()});
  }
  /// Takes the first type that is left: `cvt.f32.s8` gives f32, then s8.
  std::optional<Type> accept_type();
  /// The same, where there must be one.
  Type type();

  [[nodiscard]] std::size_t operand_count() const;
  /// The number of elements of an operand written `{a, b}`, else 0.
  [[nodiscard]] std::size_t vector_size(std::size_t index) const;
  /// The value of an operand that is an integer literal.
  std::optional<std::int64_t> literal(std::size_t index);
  /// Whether an operand is written `p|q`.
  [[nodiscard]] bool is_pair(std::size_t index) const;

  /// An operand to read as `type`: a register, `!p`, an immediate, a special register or a
  /// variable's address. The row has the cells of `type`, even if the register is wider.
  Slot source(std::size_t index, Type type);
  /// An operand to write as `type`: a register, `_`, or the p of `p|q`. The row has the cells of
  /// `type`; a 64-bit register is then extended from 32 bits, by sign if `type` is signed.
  Slot destination(std::size_t index, Type type);
  /// The predicate q of `p|q`, or a sink if the operand is no pair.
  Slot second_destination(std::size_t index);
  /// The `count` elements of `{a, b}`. A count of 1 also admits a plain operand.
  std::vector<Slot> sources(std::size_t index, Type type, std::size_t count);
  std::vector<Slot> destinations(std::size_t index, Type type, std::size_t count);

  /// A row that holds `bits` in every lane, or a predicate that is `bits != 0`.
  Slot constant(std::uint64_t bits, Type type);
  /// A row of any type, or a predicate, that lasts for this PTX instruction.
  Slot temporary();

  /// Appends a step, under the instruction's guard. An instruction may take several.
  /// The reference lasts until the next call on this decoder.
  Instruction& emit(Handler handler, std::span<const Slot> operands, std::uint32_t mode = 0);
  Instruction& emit(Handler handler, std::initializer_list<Slot> operands, std::uint32_t mode = 0) {
    return emit(handler, std::span{operands.begin(), operands.size()}, mode);
  }

  /// Valid PTX that the simulator does not run: a thread that gets here faults, naming it.
  [[noreturn]] void unsupported(std::string_view reason = {}) const;
  /// Invalid PTX: the module does not load.
  [[noreturn]] void malformed(std::string_view reason) const;

  /// For families that need more than registers: addresses, labels and functions.
  [[nodiscard]] FunctionBuilder& function() const { return function_; }
  const ptx::Operand& operand(std::size_t index);
  /// Checks that nothing is left over. Called after the family.
  void finish() const;

 private:
  [[nodiscard]] const ptx::Operand& peek(std::size_t index) const;
  std::span<const ptx::Operand> elements(std::size_t index, std::size_t count);

  FunctionBuilder& function_;
  const ptx::Operation& operation_;
  std::vector<std::string_view> modifiers_;  // Those not taken yet.
  std::size_t operands_read_ = 0;            // One past the highest index asked for.
};

using Decode = void (*)(Decoder&);

/// Which function decodes each opcode.
class OpcodeTable {
 public:
  /// `opcode` is a string literal, such as "add". Each is added once.
  void add(std::string_view opcode, Decode decode) { entries_.emplace(opcode, decode); }

  /// Null if no family has it.
  [[nodiscard]] Decode find(std::string_view opcode) const {
    const auto entry = entries_.find(opcode);
    return entry == entries_.end() ? nullptr : entry->second;
  }

 private:
  std::unordered_map<std::string_view, Decode> entries_;
};

/// Every family's opcodes.
const OpcodeTable& opcode_table();

}  // namespace cujit::sim
