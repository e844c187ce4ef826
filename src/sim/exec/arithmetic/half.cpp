// The f16 and bf16 instructions that kernels run most, in the host's arithmetic.

#include "sim/exec/arithmetic/host_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

template <FormatId Id, Op op>
U32 compute(U32 a, U32 b, U32 c) {
  const Roomy<Id> x = widen<Id>(a);
  const Roomy<Id> y = widen<Id>(b);
  // With over twice the precision, a sum of two such values survives being rounded twice.
  if constexpr (op == Op::add) return narrow<Id>(x + y);
  if constexpr (op == Op::sub) return narrow<Id>(x - y);
  if constexpr (op == Op::mul) return narrow<Id>(x * y);
  if constexpr (op == Op::abs) return narrow<Id>(std::abs(x));
  if constexpr (op == Op::neg) return narrow<Id>(-x);
  if constexpr (op == Op::min || op == Op::max) return narrow<Id>(extremum<op>(x, y));
  return narrow<Id>(sum_to_odd<Roomy<Id>>(x * y, widen<Id>(c)));
}

template <FormatId Id, Op op>
U32 compute_pair(U32 a, U32 b, U32 c) {
  return compute<Id, op>(a, b, c) | compute<Id, op>(a >> 16U, b >> 16U, c >> 16U) << 16U;
}

template <FormatId Id, Op op>
Handler handler_for(bool packed) {
  return packed ? fast<compute_pair<Id, op>>() : fast<compute<Id, op>>();
}

template <FormatId Id>
Handler handler_for(FloatMode mode) {
  switch (mode.op) {
    case Op::add: return handler_for<Id, Op::add>(mode.packed);
    case Op::sub: return handler_for<Id, Op::sub>(mode.packed);
    case Op::mul: return handler_for<Id, Op::mul>(mode.packed);
    case Op::abs: return handler_for<Id, Op::abs>(mode.packed);
    case Op::neg: return handler_for<Id, Op::neg>(mode.packed);
    case Op::min: return handler_for<Id, Op::min>(mode.packed);
    case Op::max: return handler_for<Id, Op::max>(mode.packed);
    default: return handler_for<Id, Op::mad>(mode.packed);
  }
}

/// The mode is the element's position.
template <FormatId Id>
float widen_element(U32 bits, Mode mode) {
  return widen<Id>(bits >> mode.bits);
}

}  // namespace

Choice choose_widen(const ir::Instruction& step) {
  return {step.from == Type::f16 ? fast<widen_element<FormatId::f16>>()
                                 : fast<widen_element<FormatId::bf16>>(),
          16 * step.variant};
}

Handler plain_half_handler(FloatMode mode) {
  return mode.format == FormatId::f16 ? handler_for<FormatId::f16>(mode)
                                      : handler_for<FormatId::bf16>(mode);
}

}  // namespace cujit::sim::arithmetic
