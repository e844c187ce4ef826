// cvt between floating-point formats.

#include <algorithm>

#include "sim/exec/arithmetic/convert.hpp"
#include "sim/exec/arithmetic/host_float.hpp"
#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

template <Rounding rounding, class T>
T whole_number(T value) {
  if constexpr (rounding == Rounding::zero) return with_gpu_nan(std::trunc(value), value);
  if constexpr (rounding == Rounding::down) return with_gpu_nan(std::floor(value), value);
  if constexpr (rounding == Rounding::up) return with_gpu_nan(std::ceil(value), value);
  return with_gpu_nan(std::nearbyint(value), value);
}

template <Rounding rounding>
Handler whole_number_handler(bool is_double) {
  return is_double ? fast<whole_number<rounding, double>>() : fast<whole_number<rounding, float>>();
}

// clang-format off

template <FormatId Id> U32 to_half(float a) { return narrow<Id>(a); }
template <FormatId Id> U32 to_halves(float a, float b) { return narrow<Id>(a) << 16U | narrow<Id>(b); }
float from_f16(U32 bits) { return with_gpu_nan(widen<FormatId::f16>(bits)); }
// clang-format on

/// Only conversions to and from double keep a NaN's sign and payload.
U64 convert_nan(FloatMode mode, U64 value) {
  const Format& from = format_of(mode.source);
  const Format& to = format_of(mode.format);
  if (mode.source != FormatId::f64 && mode.format != FormatId::f64) return to.canonical_nan();
  const U64 payload = value << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  return ((value & from.sign()) != 0 ? to.sign() : 0) | to.infinity() | to.quiet_bit() | payload;
}

U32 double_to_bf16(double value, Mode mode) {
  return std::isnan(value) ? static_cast<U32>(convert_nan(FloatMode::of(mode), to_cell(value)))
                           : narrow<FormatId::bf16>(value);
}

U64 soft_converted_element(FloatMode mode, U64 value) {
  const Format& to = format_of(mode.format);
  const Real exact = decode(format_of(mode.source), value);
  if (exact.kind == Real::nan) return mode.clamp(convert_nan(mode, value));
  const U64 result = encode(to, exact, mode.rounding, mode.flush);
  const bool overflows = mode.finite && to.magnitude(result) > to.max_finite();
  return mode.clamp(overflows ? result - 1 : result);
}

template <class Result, class From>
Result soft_converted(From value, Mode mode) {
  return static_cast<Result>(soft_converted_element(FloatMode::of(mode), value));
}

/// The bits that each element of a pair takes: 6-bit floats are padded to a byte.
unsigned stride_of(FormatId format) { return std::bit_ceil(format_of(format).bits()); }

U32 soft_pair(U32 high, U32 low, Mode bits) {
  const FloatMode mode = FloatMode::of(bits);
  return static_cast<U32>(soft_converted_element(mode, high) << stride_of(mode.format) |
                          soft_converted_element(mode, low));
}

U32 soft_packed(U32 pair, Mode mode) {
  return soft_pair(pair >> stride_of(FloatMode::of(mode).source), pair, mode);
}

constexpr unsigned tf32_padding = 13;

U32 to_tf32(U32 value, Mode mode) { return soft_converted<U32>(value, mode) << tf32_padding; }

/// The hardware does `.rna` on the bits, which cuts or lowers the payload of a NaN too.
/// The mode is 1 for `.satfinite`.
U32 to_tf32_ties_away(U32 value, Mode mode) {
  constexpr U32 unit = 1U << tf32_padding;
  const auto is_finite = [](U32 bits) { return std::isfinite(from_bits<float>(bits)); };
  const U32 rounded = (is_finite(value) ? value + unit / 2 : value) & ~(unit - 1);
  return is_finite(rounded) ? rounded : rounded - mode.bits * unit;
}

/// A ue8m0 is a power of two from 2^-127 to 2^127, or NaN.
U32 to_scale(U32 value, FloatMode mode) {
  constexpr const Format& single = host_format<float>;
  constexpr U32 nan = 0xff;
  if (single.is_nan(value)) return nan;
  const U64 size = single.magnitude(value);
  const bool up = mode.rounding == Rounding::up && size > single.min_normal() / 2;
  const auto scale = static_cast<U32>((size + (up ? single.min_normal() - 1 : 0)) >> 23U);
  return std::min(scale, mode.finite ? nan - 1 : nan);
}

U32 to_scales(U32 high, U32 low, Mode mode) {
  return to_scale(high, FloatMode::of(mode)) << 8U | to_scale(low, FloatMode::of(mode));
}

U32 halves_to_scales(U32 pair, Mode mode) {
  return to_scales(pair & 0xffff0000U, pair << 16U, mode);
}

U32 scales_to_halves(U32 pair) {
  const auto half = [](U32 scale) {
    return scale == 0xff ? 0x7fffU : std::max(scale << 7U, 0x40U);
  };
  return half(pair >> 8U & 0xffU) << 16U | half(pair & 0xffU);
}

bool is_plain(FloatMode mode) {
  return mode.rounding == Rounding::nearest && !mode.flush && !mode.saturate && !mode.relu &&
         !mode.finite;
}

Handler scalar_handler(FloatMode mode, Type to, Type from) {
  using enum FormatId;
  if (mode.saturate && mode.source == f32 && mode.format == f32) return fast<saturated>();
  if (mode.flush && mode.source == f32) return fast<flush_operand>();
  if (is_plain(mode) && mode.source == f64 && mode.format == bf16) return fast<double_to_bf16>();
  if (is_plain(mode) && mode.source == f32) {
    if (mode.format == f16) return fast<to_half<f16>>();
    if (mode.format == bf16) return fast<to_half<bf16>>();
    return mode.format == f64 ? fast<cast<double, float>>() : fast<cast<U32, U32>>();
  }
  if (is_plain(mode) && mode.format == f32) {
    if (mode.source == f16) return fast<from_f16>();
    return mode.source == bf16 ? fast<widen<bf16>>() : fast<cast<float, double>>();
  }
  if (is_plain(mode) && mode.format == f64 && mode.source == f64) return fast<cast<U64, U64>>();
  return by_cell(to, [&]<class Result>(Result) {
    return by_cell(from, []<class From>(From) { return slow<soft_converted<Result, From>>(); });
  });
}

Handler float_conversion(const ir::Instruction& step, FloatMode mode) {
  const bool has_two = step.sources().size() == 2;
  if (step.type == Type::ue8m0x2) return has_two ? slow<to_scales>() : slow<halves_to_scales>();
  if (step.from == Type::ue8m0x2) return slow<scales_to_halves>();
  if (step.type == Type::tf32) return slow<to_tf32>();
  if (has_two && is_packed(step.type) && is_plain(mode)) {
    return step.type == Type::f16x2 ? fast<to_halves<FormatId::f16>>()
                                    : fast<to_halves<FormatId::bf16>>();
  }
  if (has_two) return slow<soft_pair>();
  return is_tiny_pair(step.type) || is_tiny_pair(step.from)
             ? slow<soft_packed>()
             : scalar_handler(mode, step.type, step.from);
}

}  // namespace

Choice choose_round(const ir::Instruction& step) {
  const bool is_double = step.type == Type::f64;
  switch (step.rounding) {
    case Rounding::zero: return whole_number_handler<Rounding::zero>(is_double);
    case Rounding::down: return whole_number_handler<Rounding::down>(is_double);
    case Rounding::up: return whole_number_handler<Rounding::up>(is_double);
    default: return whole_number_handler<Rounding::nearest>(is_double);
  }
}

Choice choose_float_to_float(const ir::Instruction& step) {
  const FloatMode mode = FloatMode::of(step);
  if (step.has(ir::ties_away)) return {fast<to_tf32_ties_away>(), mode.finite ? 1U : 0U};
  return {float_conversion(step, mode), mode.bits()};
}

}  // namespace cujit::sim::arithmetic
