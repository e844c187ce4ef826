// Correctly rounded floating-point arithmetic. The host computes the common forms, and soft_float
// the rest.

#include <array>

#include "sim/exec/arithmetic/host_float.hpp"
#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

constexpr unsigned source_count(Op op) {
  if (op == Op::mad) return 3;
  return op == Op::rcp || op == Op::sqrt || op == Op::abs || op == Op::neg ? 1 : 2;
}

/// Operands past the operation's count repeat the first.
template <Op op, class T>
T on_host(T a, T b, T c) {
  if constexpr (op == Op::add) return with_gpu_nan(a + b, a, b);
  if constexpr (op == Op::sub) return with_gpu_nan(a - b, a, b);
  if constexpr (op == Op::mul) return with_gpu_nan(a * b, a, b);
  if constexpr (op == Op::mad) return with_gpu_nan(std::fma(a, b, c), a, c, b);
  if constexpr (op == Op::div) return with_gpu_nan(a / b, b, a);
  if constexpr (op == Op::rcp) return with_gpu_nan(1 / a, a);
  if constexpr (op == Op::sqrt) return with_gpu_nan(std::sqrt(a), a);
  if constexpr (op == Op::abs) return with_gpu_nan(std::abs(a), a);
  if constexpr (op == Op::neg) return with_gpu_nan(-a, a);
  return with_gpu_nan(extremum<op>(a, b), b);
}

template <Op op>
float on_host_flushed(float a, float b, float c) {
  a = flushed(a);
  b = flushed(b);
  c = flushed(c);
  const float result = flushed(on_host<op>(a, b, c));
  if constexpr (op == Op::mul || op == Op::mad || op == Op::div) {
    return flush_result(result, on_host<op>(2 * a, b, 2 * c));
  }
  return result;
}

template <Op op>
Handler host_handler(FloatMode mode) {
  if (mode.format == FormatId::f64) return fast<on_host<op, double>>();
  return mode.flush ? fast<on_host_flushed<op>>() : fast<on_host<op, float>>();
}

Handler host_handler(FloatMode mode) {
  constexpr std::array by_op{host_handler<Op::add>,  host_handler<Op::sub>, host_handler<Op::mul>,
                             host_handler<Op::mad>,  host_handler<Op::div>, host_handler<Op::rcp>,
                             host_handler<Op::sqrt>, host_handler<Op::abs>, host_handler<Op::neg>,
                             host_handler<Op::min>,  host_handler<Op::max>};
  return by_op[static_cast<U8>(mode.op)](mode);
}

U64 soft_extremum(const Format& format, FloatMode mode, U64 a, U64 b) {
  const U64 sign = mode.xor_sign ? (a ^ b) & format.sign() : 0;
  if (mode.magnitude) {
    a = format.magnitude(a);
    b = format.magnitude(b);
  }
  const int nans = int{format.is_nan(a)} + int{format.is_nan(b)};
  if (nans > (mode.keep_nan ? 0 : 1)) return format.canonical_nan();
  if (nans == 1) return sign | (format.is_nan(a) ? b : a);
  const auto rank = [&](U64 value) {
    return (value & format.sign()) != 0 ? format.magnitude(~value) : value | format.sign();
  };
  return sign | ((rank(a) < rank(b)) == (mode.op == Op::min) ? a : b);
}

Real exact_result(const Format& format, FloatMode mode, U64 a, U64 b, U64 c) {
  const Real x = decode(format, a);
  const Real y = decode(format, mode.op == Op::sub ? b ^ format.sign() : b);
  switch (mode.op) {
    case Op::mul: return product(x, y);
    case Op::mad: return sum(product(x, y), decode(format, c), mode.rounding);
    case Op::div: return quotient(x, y);
    case Op::rcp: return quotient({.significand = 1}, x);
    case Op::sqrt: return square_root(x);
    case Op::abs: return decode(format, format.magnitude(a));
    case Op::neg: return decode(format, a ^ format.sign());
    default: return sum(x, y, mode.rounding);
  }
}

U64 soft_element(FloatMode mode, U64 a, U64 b, U64 c) {
  const Format& format = format_of(mode.format);
  for (U64* operand : {&a, &b, &c}) {
    *operand &= low_bits<U64>(format.bits());
    if (mode.flush) *operand = format.flushed(*operand);
  }
  if (mode.op == Op::min || mode.op == Op::max) return soft_extremum(format, mode, a, b);
  const U64 result = encode(format, exact_result(format, mode, a, b, c), mode.rounding, mode.flush);
  if (mode.format != FormatId::f64) return mode.clamp(result);

  const auto [r, x, y, z] = std::bit_cast<std::array<double, 4>>(std::array{result, a, b, c});
  if (mode.op == Op::mad) return to_cell(with_gpu_nan(r, x, z, y));
  return to_cell(mode.op == Op::div ? with_gpu_nan(r, y, x) : with_gpu_nan(r, x, y));
}

template <class C>
C soft(C a, C b, C c, Mode bits) {
  const FloatMode mode = FloatMode::of(bits);
  U64 result = soft_element(mode, a, b, c);
  if (mode.packed) {
    constexpr unsigned half = width<C> / 2;
    result |= soft_element(mode, a >> half, b >> half, c >> half) << half;
  }
  return static_cast<C>(result);
}

/// Null if only soft_float can do it.
Handler fast_handler(FloatMode mode, Type type) {
  if (mode.saturate || mode.relu || mode.keep_nan || mode.magnitude || type == Type::f32x2) {
    return nullptr;
  }
  if (mode.rounding != Rounding::nearest)
    return type == Type::f32 ? directed_handler(mode) : nullptr;
  if (type == Type::f32 || type == Type::f64) return host_handler(mode);
  return mode.flush ? nullptr : plain_half_handler(mode);
}

Handler choose_handler(FloatMode mode, Type type) {
  const Handler handler = fast_handler(mode, type);
  return handler != nullptr ? handler : by_cell(type, []<class C>(C) { return slow<soft<C>>(); });
}

FloatMode accept_modifiers(Decoder& decoder, Op op, Type type) {
  FloatMode mode{.format = element_format(decoder, type), .op = op, .packed = is_packed(type)};
  const bool is_double = type == Type::f64;
  const bool is_half = mode.format == FormatId::f16 || mode.format == FormatId::bf16;
  mode.flush = !is_double && decoder.accept("ftz");
  if (op == Op::min || op == Op::max) {
    if (is_double) return mode;
    mode.keep_nan = decoder.accept("NaN");
    mode.magnitude = decoder.accept("abs");
    mode.xor_sign = mode.magnitude && decoder.accept("xorsign");
  } else if (op != Op::abs && op != Op::neg) {
    const bool always_rounded = op >= Op::mad;
    if (is_half && op > Op::mad) reject_type(decoder, type);
    const auto rounding = accept_rounding(decoder);
    if (!rounding && always_rounded) decoder.malformed("a rounding modifier is required");
    mode.rounding = rounding.value_or(Rounding::nearest);
    mode.saturate = !is_double && op <= Op::mad && decoder.accept("sat");
    mode.relu = is_half && op == Op::mad && decoder.accept("relu");
  }
  return mode;
}

}  // namespace

void decode_float(Decoder& decoder, Op op, Type type) {
  FloatMode mode = accept_modifiers(decoder, op, type);
  const bool saturate_after = type == Type::f32 && mode.saturate;
  if (saturate_after) mode.saturate = false;
  const Handler handler = choose_handler(mode, type);
  const unsigned count = source_count(op);
  // In `add.f32.f16` and `fma.rn.f32.bf16`, all but the last source have the second type.
  const bool may_mix = type == Type::f32 && (op == Op::add || op == Op::sub || op == Op::mad);
  const Type leading = may_mix ? decoder.accept_type().value_or(type) : type;
  if (leading != type && size_of(leading) != 2) reject_type(decoder, leading);

  std::array<Slot, 4> operands{decoder.destination(0, type)};
  for (unsigned i = 1; i <= 3; ++i) {
    if (i > count) {
      operands[i] = operands[1];
    } else if (i < count && leading != type) {
      operands[i] =
          emit_widened(decoder, decoder.source(i, leading), element_format(decoder, leading));
    } else {
      operands[i] = decoder.source(i, type);
    }
  }
  if ((op == Op::min || op == Op::max) && type == Type::f32 && decoder.operand_count() == 4) {
    const Slot partial = decoder.temporary();
    decoder.emit(handler, {partial, operands[1], operands[2], operands[3]}, mode.bits());
    operands[1] = partial;
    operands[2] = decoder.source(3, type);
  }
  decoder.emit(handler, operands, mode.bits());
  if (saturate_after) decoder.emit(fast<saturated>(), {operands[0], operands[0]});
}

}  // namespace cujit::sim::arithmetic
