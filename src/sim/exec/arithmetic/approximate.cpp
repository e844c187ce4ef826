// The .approx instructions. Their last bits are the hardware's own, so these give the nearly
// correctly rounded result, which is within every documented bound, and its special values.

#include <algorithm>
#include <numbers>

#include "sim/exec/arithmetic/host_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

// clang-format off
float reciprocal(float a) { return 1 / a; }
float approximate_root(float a) { return std::sqrt(a); }
float reciprocal_root(float a) { return 1 / std::sqrt(a); }
float logarithm(float a) { return std::log2(a); }
float sine(float a) { return std::sin(flushed(a)); }
float cosine(float a) { return std::cos(a); }
float hyperbolic_tangent(float a) { return std::tanh(a); }
// clang-format on

// A series and not the C library, since exp is in inner loops and this vectorises.
float power_of_two(float a) {
  constexpr double rounder = 0x1.8p52;
  const float capped = a > 200 ? 200 : a;
  const double x = capped < -200 ? -200 : capped;
  const double shifted = x + rounder;
  const double y = (x - (shifted - rounder)) * std::numbers::ln2;
  double series = 1;
#pragma GCC unroll 9
  for (int term = 9; term > 0; --term) series = 1 + series * (y * (1.0 / term));
  return static_cast<float>(series * from_bits<double>((to_cell(shifted) + 1023) << 52U));
}

/// The mode is 1 for `.ftz`.
float flushed_if(float value, Mode mode) {
  const float smallest = static_cast<float>(mode.bits) * std::numeric_limits<float>::min();
  return std::abs(value) < smallest ? std::copysign(0.0F, value) : value;
}

template <auto Function>
float on_float(float a, Mode mode) {
  return with_gpu_nan(flushed_if(Function(flushed_if(a, mode)), mode));
}

template <auto Function, FormatId Id>
U32 approximate_halves(U32 a, Mode mode) {
  const auto half = [mode](U32 bits) {
    return narrow<Id>(on_float<Function>(widen<Id>(bits), mode));
  };
  return half(a) | half(a >> 16U) << 16U;
}

/// div.approx multiplies by a reciprocal, which is zero for a divisor above 2^126.
template <bool FullRange>
float approximate_quotient(float a, float b, Mode mode) {
  const float huge = std::copysign(std::numeric_limits<float>::infinity(), b);
  const float divisor = !FullRange && std::abs(b) > 0x1p126F ? huge : flushed_if(b, mode);
  return with_gpu_nan(flushed_if(flushed_if(a, mode) / divisor, mode));
}

double reciprocal_root_of_double(double a) { return with_gpu_nan(1 / std::sqrt(a), a); }

/// The `.approx.ftz.f64` forms read and write only the upper 32 bits.
template <bool Root>
U64 on_upper_half(U64 a) {
  constexpr const Format& format = host_format<double>;
  constexpr U64 upper = ~U64{0} << 32U;
  const auto x = from_bits<double>(format.flushed(a & upper));
  const U64 result = format.flushed(to_cell(1 / (Root ? std::sqrt(x) : x)));
  return (format.is_nan(result) ? format.canonical_nan() : result) & upper;
}

template <auto Function>
Handler single_or_half(Type type) {
  switch (element_format(type)) {
    case FormatId::f16: return slow<approximate_halves<Function, FormatId::f16>>();
    case FormatId::bf16: return slow<approximate_halves<Function, FormatId::bf16>>();
    default: return fast<on_float<Function>>();
  }
}

Handler approximate_handler(const ir::Instruction& step) {
  const bool is_double = step.type == Type::f64;
  switch (step.opcode) {
    case Opcode::div:
      return step.has(ir::has_full_range) ? fast<approximate_quotient<true>>()
                                          : fast<approximate_quotient<false>>();
    case Opcode::rcp:
      return is_double ? slow<on_upper_half<false>>() : fast<on_float<reciprocal>>();
    case Opcode::sqrt: return fast<on_float<approximate_root>>();
    case Opcode::rsqrt:
      if (!is_double) return fast<on_float<reciprocal_root>>();
      return step.has(ir::flushes) ? slow<on_upper_half<true>>()
                                   : slow<reciprocal_root_of_double>();
    case Opcode::sin: return slow<on_float<sine>>();
    case Opcode::cos: return slow<on_float<cosine>>();
    case Opcode::lg2: return slow<on_float<logarithm>>();
    case Opcode::ex2: return single_or_half<power_of_two>(step.type);
    default: return single_or_half<hyperbolic_tangent>(step.type);
  }
}

}  // namespace

Choice choose_approximate(const ir::Instruction& step) {
  return {approximate_handler(step), step.has(ir::flushes) ? 1U : 0U};
}

}  // namespace cujit::sim::arithmetic
