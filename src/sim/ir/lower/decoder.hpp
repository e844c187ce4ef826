#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ir/instruction.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

constexpr Operation conversion(Type to, Type from, std::uint32_t flags = 0,
                               Rounding rounding = Rounding::nearest) {
  return {Opcode::convert, to, flags, 0, from, rounding};
}

class FunctionBuilder;

/// One PTX instruction, as its family reads it. The family takes the modifiers it knows, asks for
/// the operands and emits instructions. A modifier that is left over makes the instruction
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
  /// The same, where one must be there.
  unsigned require_one_of(std::initializer_list<std::string_view> choices);
  /// Takes the first type that is left: `cvt.f32.s8` gives f32, then s8.
  std::optional<Type> accept_type();
  /// The same, where there must be one.
  Type type();
  Type type_among(std::initializer_list<Type> allowed);
  [[noreturn]] void reject(Type type) const;

  [[nodiscard]] std::size_t operand_count() const;
  /// The number of elements of an operand written `{a, b}`, else 0.
  [[nodiscard]] std::size_t vector_size(std::size_t index) const;
  /// The value of an operand that is an integer literal.
  std::optional<std::int64_t> literal(std::size_t index);
  /// Whether an operand is written `p|q`.
  [[nodiscard]] bool is_pair(std::size_t index) const;

  /// An operand to read as `type`: a register, `!p`, an immediate, a special register or a
  /// variable's address. It has the width of `type`, even if the register is wider.
  Value source(std::size_t index, Type type);
  /// An operand to write as `type`: a register, `_`, or the p of `p|q`. It has the width of
  /// `type`; a 64-bit register is then extended from 32 bits, by sign if `type` is signed.
  Value destination(std::size_t index, Type type);
  /// The predicate q of `p|q`, or a sink if the operand is no pair.
  Value second_destination(std::size_t index);
  /// The `count` elements of `{a, b}`. A count of 1 also admits a plain operand.
  Values sources(std::size_t index, Type type, std::size_t count);
  Values destinations(std::size_t index, Type type, std::size_t count);

  /// A register that lasts for this PTX instruction.
  Value temporary(Type type);

  /// Appends an instruction, under the guard. The reference lasts until the next call on this
  /// decoder.
  Instruction& emit(const Operation& operation, const Values& results, const Values& sources);
  /// The same over the operands as written; `types` starts with the destination's.
  void emit_as_written(const Operation& operation, const std::vector<Type>& types);
  /// The same, where the destination and `sources` operands all have the operation's type.
  void emit_uniform(const Operation& operation, unsigned sources);
  /// The same into a temporary of type `result`, which it gives.
  Value compute(const Operation& operation, Type result, const Values& sources);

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
  void add(std::initializer_list<std::string_view> names, Decode decode) {
    for (const std::string_view opcode : names) add(opcode, decode);
  }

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

}  // namespace cujit::sim::ir
