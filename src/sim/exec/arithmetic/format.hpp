#pragma once

#include <optional>

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim::arithmetic {

/// A binary floating-point format: a sign, an exponent and a fraction, in the low bits of a word.
struct Format {
  int exponent_bits;
  int fraction_bits;
  /// How many of the largest encodings are NaN, in a format with no infinity.
  std::optional<U64> nan_count = {};

  [[nodiscard]] constexpr unsigned bits() const {
    return static_cast<unsigned>(1 + exponent_bits + fraction_bits);
  }
  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr U64 sign() const { return U64{1} << (bits() - 1); }
  [[nodiscard]] constexpr U64 min_normal() const { return U64{1} << fraction_bits; }
  [[nodiscard]] constexpr U64 one() const { return static_cast<U64>(bias()) << fraction_bits; }
  [[nodiscard]] constexpr U64 infinity() const { return sign() - min_normal(); }
  [[nodiscard]] constexpr U64 max_finite() const {
    return nan_count ? sign() - 1 - *nan_count : infinity() - 1;
  }
  /// What the hardware gives for any NaN result narrower than a double.
  [[nodiscard]] constexpr U64 canonical_nan() const { return sign() - 1; }
  [[nodiscard]] constexpr U64 quiet_bit() const { return min_normal() >> 1U; }

  [[nodiscard]] constexpr U64 magnitude(U64 value) const { return value & (sign() - 1); }
  [[nodiscard]] constexpr bool is_nan(U64 value) const {
    return magnitude(value) > (nan_count ? max_finite() : infinity());
  }
  /// A subnormal becomes a zero of its sign.
  [[nodiscard]] constexpr U64 flushed(U64 value) const {
    return magnitude(value) < min_normal() ? value & sign() : value;
  }
};

enum class FormatId : U8 { f16, bf16, tf32, f32, f64, e4m3, e5m2, e2m3, e3m2, e2m1 };

inline constexpr Format formats[] = {{5, 10},   {8, 7}, {8, 10},   {8, 23},   {11, 52},
                                     {4, 3, 1}, {5, 2}, {2, 3, 0}, {3, 2, 0}, {2, 1, 0}};

constexpr const Format& format_of(FormatId id) { return formats[static_cast<U8>(id)]; }

/// The format of a type's elements.
constexpr FormatId element_format(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2: return FormatId::f16;
    case Type::bf16:
    case Type::bf16x2: return FormatId::bf16;
    case Type::tf32: return FormatId::tf32;
    case Type::f64: return FormatId::f64;
    case Type::e4m3:
    case Type::e4m3x2: return FormatId::e4m3;
    case Type::e5m2:
    case Type::e5m2x2: return FormatId::e5m2;
    case Type::e2m3x2: return FormatId::e2m3;
    case Type::e3m2x2: return FormatId::e3m2;
    case Type::e2m1x2: return FormatId::e2m1;
    default: return FormatId::f32;
  }
}

using ir::Rounding;

/// The modifiers of a floating-point instruction, as its `Instruction::mode`.
struct FloatMode {
  FormatId format = {};
  FormatId source = {};  ///< Of a conversion.
  Op op : 4 = {};
  Rounding rounding : 4 = {};
  bool packed : 1 = false;
  bool flush : 1 = false;
  bool saturate : 1 = false;
  bool relu : 1 = false;
  bool finite : 1 = false;     ///< `.satfinite`
  bool keep_nan : 1 = false;   ///< `.NaN`
  bool magnitude : 1 = false;  ///< `.abs`
  bool xor_sign : 1 = false;

  [[nodiscard]] U32 bits() const { return std::bit_cast<U32>(*this); }
  static FloatMode of(Mode mode) { return std::bit_cast<FloatMode>(mode.bits); }
  static FloatMode of(const ir::Operation& operation) {
    return FloatMode{element_format(operation.type),
                     element_format(operation.from),
                     operation.opcode <= Opcode::max ? static_cast<Op>(operation.opcode) : Op{},
                     operation.rounding,
                     is_packed(operation.type),
                     operation.has(ir::flushes),
                     operation.has(ir::saturates),
                     operation.has(ir::rectifies),
                     operation.has(ir::stays_finite),
                     operation.has(ir::keeps_nan),
                     operation.has(ir::takes_magnitude),
                     operation.has(ir::xors_signs)};
  }

  /// Applies `.sat` and `.relu` to a result.
  [[nodiscard]] U64 clamp(U64 value) const {
    const Format& to = format_of(format);
    if (to.is_nan(value)) return saturate ? 0 : value;
    if ((saturate || relu) && (value & to.sign()) != 0) return 0;
    return saturate && value > to.one() ? to.one() : value;
  }
};

}  // namespace cujit::sim::arithmetic
