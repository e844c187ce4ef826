// Correctly rounded floating-point arithmetic. The host computes the common forms, and soft_float
// the rest.

#include <array>

#include "sim/exec/arithmetic/host_float.hpp"
#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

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

}  // namespace

Choice choose_float(const ir::Instruction& step) {
  const FloatMode mode = FloatMode::of(step);
  const Handler handler = fast_handler(mode, step.type);
  return {
      handler != nullptr ? handler : by_cell(step.type, []<class C>(C) { return slow<soft<C>>(); }),
      mode.bits()};
}

}  // namespace cujit::sim::arithmetic
