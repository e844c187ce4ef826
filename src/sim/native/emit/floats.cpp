#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "sim/native/emit/arithmetic.hpp"

namespace cujit::sim::native {
namespace {

using ir::Opcode;
using ir::Rounding;

constexpr double least_normal = std::numeric_limits<float>::min();

Expr magnitude(Expr value) { return intrinsic("llvm.fabs", {value}); }

Expr zero_if(Expr condition, Expr single) {
  return choose(condition, (single.as_integer() & 0x8000'0000U).as_float(), single);
}

Expr flushed(Expr single) {
  return zero_if(compare(LLVMRealOLT, magnitude(single), single.real(least_normal)), single);
}

/// A double that is no number takes the payload of the last NaN among `operands`.
Expr with_payload(Expr result, std::initializer_list<Expr> operands) {
  if (result.bits() != 64) return result;
  const auto mended = [&] {
    Expr nan = wide(0xfff0'0000'0000'0000);
    for (const Expr operand : operands) nan = choose(is_nan(operand), operand.as_integer(), nan);
    return choose(is_nan(result), nan | wide(std::uint64_t{1} << 51U), result.as_integer());
  };
  if (!result.is_vector()) return mended();
  const Expr place = variable(result.as_integer().type());
  store(result.as_integer(), place, Memory::variable);
  when(~is_zero(is_nan(result).as(integer_type(warp_size))), Odds::unlikely,
       [&] { store(mended(), place, Memory::variable); });
  return load(result.as_integer().type(), place, Memory::variable);
}

/// Orders -0 below +0, and prefers a number to a NaN.
Expr extremum(bool is_least, Expr a, Expr b) {
  const Expr equal = is_least ? a.as_integer() | b.as_integer() : a.as_integer() & b.as_integer();
  const Expr unequal = choose(compare(is_least ? LLVMRealOLT : LLVMRealOGT, b, a), b, a);
  return choose(is_nan(a), b, choose(compare(LLVMRealOEQ, a, b), equal.as_float(), unequal));
}

Expr rounded_to_nearest(Opcode opcode, Expr a, Expr b, Expr c) {
  switch (opcode) {
    case Opcode::add: return with_payload(a + b, {a, b});
    case Opcode::sub: return with_payload(a - b, {a, b});
    case Opcode::mul: return with_payload(a * b, {a, b});
    case Opcode::mad: return with_payload(intrinsic("llvm.fma", {a, b, c}), {a, c, b});
    case Opcode::div: return with_payload(a / b, {b, a});
    case Opcode::rcp: return with_payload(a.real(1) / a, {a});
    case Opcode::sqrt: return with_payload(intrinsic("llvm.sqrt", {a}), {a});
    case Opcode::abs: return with_payload(magnitude(a), {a});
    case Opcode::neg:
      return with_payload(
          (a.as_integer() ^ a.as_integer().like(std::uint64_t{1} << (a.bits() - 1))).as_float(),
          {a});
    default: return with_payload(extremum(opcode == Opcode::min, a, b), {b});
  }
}

/// With AVX-512's rounding modes, half a warp at a time.
Expr rounded_as_told(const ir::Instruction& step, Operands in) {
  constexpr std::array names{"llvm.x86.avx512.add.ps.512", "llvm.x86.avx512.sub.ps.512",
                             "llvm.x86.avx512.mul.ps.512", "llvm.x86.avx512.vfmadd.ps.512"};
  constexpr std::array<std::uint64_t, 4> modes{8, 11, 9, 10};
  std::array<std::int64_t, warp_size> lanes;
  std::iota(lanes.begin(), lanes.end(), 0);
  const auto half = [&](std::size_t first) {
    std::vector<Expr> arguments;
    for (const Expr operand : in) {
      const Expr whole = operand.as_float().spread();
      arguments.push_back(picked(whole, whole, std::span{lanes}.subspan(first, 16)));
    }
    arguments.push_back(word(modes[static_cast<std::size_t>(step.rounding)]));
    return intrinsic(names[static_cast<std::size_t>(step.opcode)], {}, arguments);
  };
  const Expr low = half(0);
  return std::ranges::any_of(in, &Expr::is_vector) ? picked(low, half(16), lanes)
                                                   : low.lane(word(0));
}

Expr approximately(const ir::Instruction& step, Expr a, Expr b) {
  switch (step.opcode) {
    case Opcode::rcp: return a.real(1) / a;
    case Opcode::sqrt: return intrinsic("llvm.sqrt", {a});
    case Opcode::rsqrt: return a.real(1) / intrinsic("llvm.sqrt", {a});
    case Opcode::div: {
      if (step.has(ir::has_full_range)) return a / b;
      const Expr huge = intrinsic("llvm.copysign", {b.real(HUGE_VAL), b});
      return a / choose(compare(LLVMRealOGT, magnitude(b), b.real(0x1p126)), huge, b);
    }
    default: return {};
  }
}

Expr float_arithmetic(const ir::Instruction& step, Operands in, const Target& target) {
  if (step.rounding != Rounding::nearest) {
    const bool can =
        target.has_masks && step.type == Type::f32 && step.flags == 0 && step.opcode <= Opcode::mad;
    return can ? rounded_as_told(step, in) : Expr{};
  }
  const bool flushes = step.has(ir::flushes);
  const auto operand = [&](std::size_t index) {
    const Expr value = in[index < in.size() ? index : 0].as_float();
    return flushes ? flushed(value) : value;
  };
  if (step.has(ir::approximates)) {
    const Expr result =
        step.type == Type::f32 ? approximately(step, operand(0), operand(1)) : Expr{};
    return result && flushes ? flushed(result) : result;
  }
  if ((step.flags & ~ir::flushes) != 0) return {};
  const Expr a = operand(0);
  const Expr b = operand(1);
  const Expr c = operand(2);
  const Expr result = rounded_to_nearest(step.opcode, a, b, c);
  if (!flushes) return result;
  if (step.opcode != Opcode::mul && step.opcode != Opcode::mad && step.opcode != Opcode::div)
    return flushed(result);
  // The GPU rounds to full precision before it flushes.
  const Expr doubled = rounded_to_nearest(step.opcode, a + a, b, c + c);
  return zero_if(compare(LLVMRealOLT, magnitude(doubled), a.real(2 * least_normal)),
                 flushed(result));
}

Expr float_to_integer(Type to, Expr value) {
  const unsigned bits = 8 * size_of(to);
  const bool has_sign = is_signed(to);
  const unsigned cell = std::max(bits, 32U);
  const Expr low = value.real(has_sign ? -std::ldexp(1.0, static_cast<int>(bits) - 1) : 0);
  const Expr past_high = value.real(std::ldexp(1.0, static_cast<int>(bits) - (has_sign ? 1 : 0)));
  const Expr raised = choose(compare(LLVMRealOGT, value, low), value, low);
  const Expr in_range = choose(compare(LLVMRealOLT, raised, past_high), raised, value.real(0))
                            .converted(has_sign ? LLVMFPToSI : LLVMFPToUI, cell);
  const Expr highest = integer(cell, ~std::uint64_t{0} >> (64 - bits + (has_sign ? 1 : 0)));
  // A NaN gives the top bit where either type has 64 bits, and otherwise zero.
  const Expr for_nan =
      as_type(integer(cell, std::uint64_t{bits == 64 || value.bits() == 64} << (bits - 1)), to);
  return choose(is_nan(value), for_nan,
                choose(compare(LLVMRealOGE, value, past_high), highest, in_range));
}

Expr narrowed(Type to, Expr single) {
  const Expr bits = single.as_integer();
  const Expr half = to == Type::f16 || to == Type::f16x2
                        ? single.converted(LLVMFPTrunc, 16).as_integer().resized(32)
                        : (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;
  return choose(is_nan(single), word(0x7fff), half);
}

/// Gives integers, since it has seen to the NaNs.
Expr float_to_float(const ir::Instruction& step, Operands in, const Target& target) {
  const Expr value = in[0].as_float();
  if (step.from == Type::f32 && step.type == Type::f32 && step.flags == ir::saturates) {
    const Expr positive = choose(compare(LLVMRealOGT, value, value.real(0)), value, value.real(0));
    return choose(compare(LLVMRealOLT, positive, value.real(1)), positive, value.real(1))
        .as_integer();
  }
  if (step.flags != 0 || step.rounding != Rounding::nearest) return {};
  const bool is_f16 = step.type == Type::f16 || step.type == Type::f16x2 || step.from == Type::f16;
  if (is_f16 && !target.has_halves) return {};
  if (step.from == Type::f32 && step.type >= Type::f16 && step.type <= Type::bf16x2) {
    return in.size() == 1
               ? narrowed(step.type, value)
               : narrowed(step.type, value) << 16U | narrowed(step.type, in[1].as_float());
  }
  // The host keeps a NaN's sign and payload and makes it quiet, which LLVM does not promise.
  const Expr is_number = ~is_nan(value);
  if (step.from == Type::f32 && step.type == Type::f64) {
    const Expr bits = in[0].resized(64);
    const Expr nan =
        (bits >> 31U) << 63U | (bits & 0x7f'ffffU) << 29U | wide(0x7ff8'0000'0000'0000);
    return choose(is_number, value.converted(LLVMFPExt, 64).as_integer(), nan);
  }
  if (step.type != Type::f32) return {};
  if (step.from == Type::f64) {
    const Expr nan =
        ((in[0] >> 63U) << 31U | (in[0] >> 29U & 0x7f'ffffU)).resized(32) | word(0x7fc0'0000);
    return choose(is_number, value.converted(LLVMFPTrunc, 32).as_integer(), nan);
  }
  if (step.from == Type::bf16) return in[0] << 16U;
  if (step.from != Type::f16) return {};
  const Expr single = in[0].resized(16).as_float().converted(LLVMFPExt, 32);
  return choose(is_nan(single), word(0x7fff'ffff), single.as_integer());
}

}  // namespace

Expr compute_float(const ir::Instruction& step, Operands in, const Target& target) {
  if (step.type != Type::f32 && step.type != Type::f64) return {};
  if (step.opcode <= Opcode::max || step.has(ir::approximates))
    return float_arithmetic(step, in, target);
  const Expr a = in[0].as_float();
  switch (step.opcode) {
    case Opcode::compare: {
      constexpr std::array relations{LLVMRealOEQ, LLVMRealOLT, LLVMRealOLE, LLVMRealONE,
                                     LLVMRealORD};
      const Expr holds = compare(relations[step.variant], a, in[1].as_float());
      return step.has(ir::inverts) ? ~holds : holds;
    }
    case Opcode::round: {
      constexpr std::array names{"llvm.nearbyint", "llvm.trunc", "llvm.floor", "llvm.ceil"};
      return with_payload(intrinsic(names[static_cast<std::size_t>(step.rounding)], {a}), {a});
    }
    case Opcode::copysign: return intrinsic("llvm.copysign", {in[1].as_float(), a}).as_integer();
    case Opcode::flush: return flushed(a).as_integer();
    default: return {};
  }
}

Expr compute_conversion(const ir::Instruction& step, Operands in, const Target& target) {
  if (is_float(step.from)) {
    return is_float(step.type) ? float_to_float(step, in, target)
                               : float_to_integer(step.type, in[0].as_float());
  }
  const unsigned bits = 8 * size_of(step.type);
  if (step.flags != 0 || step.rounding != Rounding::nearest || bits < 32) return {};
  const Expr value = as_type(in[0], step.from);
  if (!is_float(step.type)) return value.resized(bits, is_signed(step.from));
  return value.converted(is_signed(step.from) ? LLVMSIToFP : LLVMUIToFP, bits).as_integer();
}

}  // namespace cujit::sim::native
