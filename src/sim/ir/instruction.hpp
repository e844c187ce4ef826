#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "sim/ir/memory.hpp"
#include "sim/ir/opcode.hpp"
#include "sim/ir/value.hpp"

namespace cujit::sim::ir {

enum class Rounding : std::uint8_t { nearest, zero, down, up };

/// Named by `flag_names`.
enum Flag : std::uint32_t {
  flushes = 1U << 0U,
  saturates = 1U << 1U,
  rectifies = 1U << 2U,
  stays_finite = 1U << 3U,
  keeps_nan = 1U << 4U,
  takes_magnitude = 1U << 5U,
  xors_signs = 1U << 6U,
  approximates = 1U << 7U,
  has_full_range = 1U << 8U,
  ties_away = 1U << 9U,
  takes_high = 1U << 10U,
  wraps = 1U << 11U,
  inverts = 1U << 12U,
  reads_carry = 1U << 13U,
  writes_carry = 1U << 14U,
  is_aligned = 1U << 15U,  ///< All that take part must use this one instruction.
  bypasses_cache = 1U << 16U,
  dispatches = 1U << 17U,  ///< Part of a `brx.idx`. The move of its index keeps `Cases`.
};
inline constexpr std::string_view flag_names =
    "ftz sat relu satfinite NaN abs xorsign approx full rna hi wrap not c cc aligned uncached brx";

constexpr std::uint32_t flag_if(bool is_set, Flag flag) { return is_set ? flag : 0U; }

/// What an instruction does, apart from its operands.
struct Operation {
  Opcode opcode = Opcode::nothing;
  Type type = Type::b32;
  std::uint32_t flags = 0;
  std::uint32_t variant = 0;
  Type from = type;
  Rounding rounding = Rounding::nearest;
  AccessMode access{};

  [[nodiscard]] Role role() const { return describe(opcode).role; }
  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  /// Of a load: whether a program may use it to wait for another thread's store.
  [[nodiscard]] bool may_poll() const {
    return access.ordering != Ordering::weak || has(bypasses_cache);
  }
  template <class Variant>
  [[nodiscard]] Variant as() const {
    return static_cast<Variant>(variant);
  }
};

template <class Variant>
constexpr std::uint32_t variant_of(Variant variant) {
  return static_cast<std::uint32_t>(variant);
}

/// A PTX instruction becomes one or more of these, each under its guard.
struct Instruction : Operation {
  Value guard = always;
  Values operands;  ///< The results, then the sources.
  std::uint16_t result_count = 0;
  bool is_first = false;       ///< Of those that its PTX instruction became.
  std::uint32_t symbol = 0;    ///< The variable that an address is relative to, or 0.
  std::int64_t offset = 0;     ///< The constant part of an address.
  std::uint32_t location = 0;  ///< For `Program::locate`.
  std::shared_ptr<const void> kept;

  [[nodiscard]] std::span<const Value> results() const {
    return std::span{operands}.first(result_count);
  }
  [[nodiscard]] std::span<const Value> sources() const {
    return std::span{operands}.subspan(result_count);
  }
  /// Calls `visit(value)` for the guard and each source that is a register.
  template <class Visit>
  void for_each_read(Visit&& visit) const {
    if (guard.is_register) visit(guard);
    for (const Value& source : sources()) {
      if (source.is_register) visit(source);
    }
  }

  /// What does not fit in the Operation. The opcode gives its type.
  template <class Detail>
  [[nodiscard]] const Detail& detail() const {
    return *static_cast<const Detail*>(kept.get());
  }
  template <class Detail>
  Instruction& keep(Detail detail) {
    kept = std::make_shared<const Detail>(std::move(detail));
    return *this;
  }
};

}  // namespace cujit::sim::ir
