#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "sim/native/emit/expr.hpp"
#include "sim/native/emit/target.hpp"
#include "sim/native/plan/plan.hpp"

namespace cujit::sim::native {

/// A value in the parts that its shape has.
struct Term {
  Shape shape;
  Expr base{};    ///< All of a varying one.
  Expr stride{};  ///< For `Shape::steps`, or the indices of an indexed one.

  /// A scalar if it is uniform, and else a vector.
  [[nodiscard]] Expr value() const;
};

/// Reads and writes a routine's registers, wherever and however the plan keeps them.
class Registers {
 public:
  /// `state` and `rows` point to a warp's NativeWarp and its frame's registers.
  Registers(const Plan& plan, const Target& target, NativeCode& code, Expr state, Expr rows);

  void begin_segment(std::uint32_t segment);
  /// Writes from now on are `step`'s, in `lanes`.
  void begin(const ir::Instruction& step, Expr lanes);

  /// In cells of the value's width, or in bits for a predicate.
  Expr read(const ir::Value& value);
  Term term(const ir::Value& value);
  /// A predicate as a word.
  Expr mask(const ir::Value& value);
  /// A word as a vector of bits.
  [[nodiscard]] Expr spread_mask(Expr mask) const;

  /// A float is the result of arithmetic, and gets the GPU's NaN if it has 32 bits.
  void write(const ir::Value& result, Expr value);
  void write(const ir::Value& result, const Term& term);
  void write_mask(const ir::Value& result, Expr mask);

  /// For a handler: puts a source in its row, and takes a result from there.
  void to_row(const ir::Value& value);
  void from_row(const ir::Value& result);

  /// Puts them in memory, and gives their places in `NativeCode::forms`.
  std::vector<std::uint32_t> save(const std::vector<std::uint32_t>& indices);
  std::vector<std::uint32_t> restore(const std::vector<std::uint32_t>& indices);

  /// The offset of new room after the NativeWarp.
  std::uint32_t add_slot(std::uint32_t bytes);

 private:
  enum Part : std::uint8_t { base, stride };
  struct Place {
    std::array<Expr, 2> variables;
    std::optional<std::uint32_t> form;
  };

  [[nodiscard]] bool has_any_nan(std::uint32_t index) const;
  [[nodiscard]] LLVMTypeRef type_of(std::uint32_t index, Part part) const;
  /// Nothing for a register that is kept as the interpreter does.
  std::optional<std::uint32_t> form_of(std::uint32_t index);
  Expr in_memory(std::uint32_t index, Part part);
  [[nodiscard]] Expr row_of(std::uint32_t index) const;
  Expr get(std::uint32_t index, Part part);
  void set(std::uint32_t index, Part part, Expr value);
  std::vector<std::uint32_t> transfer(const std::vector<std::uint32_t>& indices, bool saves);

  const Plan& plan_;
  const Target& target_;
  NativeCode& code_;
  Expr state_;
  Expr rows_;
  std::vector<Place> places_;
  std::uint32_t segment_ = 0;
  const ir::Instruction* step_ = nullptr;
  Expr lanes_;
  /// The predicates that this segment has computed as vectors.
  std::unordered_map<std::uint32_t, Expr> vectors_;
};

}  // namespace cujit::sim::native
