#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/type.hpp"

namespace cujit::sim::ir {

/// What a value is kept in. The bits of a narrow one above its type mean nothing: a reader
/// truncates.
enum class Width : std::uint8_t { wide, narrow, predicate };

constexpr Width width_of(Type type) {
  return type == Type::pred ? Width::predicate : size_of(type) >= 8 ? Width::wide : Width::narrow;
}

/// An operand: a register of the function, or a constant.
struct Value {
  std::uint64_t bits = 0;  ///< A constant's, or the index in `Function::registers`.
  Width width = Width::narrow;
  bool is_register = false;
  bool is_negated = false;  ///< A predicate written `!p`. The constant true is a negated 0.

  static constexpr Value constant(std::uint64_t bits, Type type) {
    const Width width = width_of(type);
    if (width == Width::predicate) return {0, width, false, bits != 0};
    return {width == Width::wide ? bits : bits & 0xffff'ffffU, width};
  }
  [[nodiscard]] constexpr std::uint32_t index() const { return static_cast<std::uint32_t>(bits); }
  [[nodiscard]] constexpr Value negated() const { return {bits, width, is_register, !is_negated}; }
  friend bool operator==(const Value&, const Value&) = default;
};

using Values = std::vector<Value>;

/// The guard of an instruction that has none.
inline constexpr Value always = Value::constant(1, Type::pred);

}  // namespace cujit::sim::ir
