// Integer sums, products, quotients, extrema and dot products.

#include <algorithm>

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim::arithmetic {
namespace {

template <class T>
using Wider = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, S32, std::conditional_t<sizeof(T) == 4, S64, S128>>,
    std::conditional_t<sizeof(T) == 2, U32, std::conditional_t<sizeof(T) == 4, U64, U128>>>;

// clang-format off
template <class C> C add(C a, C b) { return a + b; }
template <class C> C subtract(C a, C b) { return a - b; }
template <class C> C negate(C a) { return 0 - a; }
template <class C> C multiply(C a, C b) { return a * b; }
template <class C> C multiply_add(C a, C b, C c) { return a * b + c; }
template <class T> T minimum(T a, T b) { return a < b ? a : b; }
template <class T> T maximum(T a, T b) { return a < b ? b : a; }
template <class T> Wider<T> multiply_wide(T a, T b) { return Wider<T>{a} * Wider<T>{b}; }
// clang-format on

template <class T>
T multiply_high(T a, T b) {
  return static_cast<T>(multiply_wide(a, b) >> width<T>);
}

template <class T>
Cell<T> absolute(T a) {
  return a > 0 ? to_cell(a) : 0 - to_cell(a);
}

template <class T>
Cell<T> add_distance(T a, T b, Cell<T> c) {
  return c + to_cell(maximum(a, b)) - to_cell(minimum(a, b));
}

// Dividing by zero gives all ones on the hardware. Dividing by -1 may trap on the host.
template <class T>
T divide(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - to_cell(a));
  return b == 0 ? static_cast<T>(-1) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return 0;
  return b == 0 ? static_cast<T>(-1) : static_cast<T>(a % b);
}

// clang-format off
S32 add_saturated(S32 a, S32 b) { return static_cast<S32>(saturate(S64{a} + b, 32, true)); }
S32 subtract_saturated(S32 a, S32 b) { return static_cast<S32>(saturate(S64{a} - b, 32, true)); }
// clang-format on

template <class T, auto Function>
U32 on_halves(U32 a, U32 b) {
  const auto half = [=](unsigned shift) {
    const auto result = Function(static_cast<T>(a >> shift), static_cast<T>(b >> shift));
    return U32{static_cast<U16>(result)} << shift;
  };
  return half(0) | half(16);
}

enum : U32 { signed_a = 1, signed_b = 2, high = 4 };

U32 multiply24(U32 a, U32 b, Mode mode) {
  const bool is_signed = (mode.bits & signed_a) != 0;
  const S64 product = S64{field<S32>(a, 0, 24, is_signed)} * field<S32>(b, 0, 24, is_signed);
  return static_cast<U32>((mode.bits & high) != 0 ? product >> 16 : product);
}

template <unsigned Count>
U32 dot_product(U32 a, U32 b, U32 sum, Mode mode) {
  constexpr unsigned bits = 32 / Count;
  if ((mode.bits & high) != 0) b >>= 16;
  for (unsigned i = 0; i < Count; ++i) {
    sum += static_cast<U32>(field<S32>(a, bits * i, bits, (mode.bits & signed_a) != 0) *
                            field<S32>(b, 8 * i, 8, (mode.bits & signed_b) != 0));
  }
  return sum;
}

bool is_pair_of_halves(Type type) { return type == Type::u16x2 || type == Type::s16x2; }

Handler extremum_handler(bool is_least, Type type) {
  const auto packed = [&]<class T>(T) {
    return is_least ? lanewise<on_halves<T, minimum<T>>> : lanewise<on_halves<T, maximum<T>>>;
  };
  if (is_pair_of_halves(type)) return is_signed(type) ? packed(S16{}) : packed(U16{});
  return by_integer_type(
      type, [&]<class T>(T) { return is_least ? fast<minimum<T>>() : fast<maximum<T>>(); });
}

Choice choose_parted_product(const ir::Instruction& step) {
  const Handler handler = step.opcode == Opcode::mul24  ? lanewise<multiply24>
                          : step.opcode == Opcode::dp2a ? fast<dot_product<2>>()
                                                        : fast<dot_product<4>>();
  return {handler, (is_signed(step.type) ? signed_a : 0U) | (is_signed(step.from) ? signed_b : 0U) |
                       (step.has(ir::takes_high) ? high : 0U)};
}

}  // namespace

Choice choose_integer(const ir::Instruction& step) {
  const Type type = step.type;
  switch (step.opcode) {
    case Opcode::add:
      if (is_pair_of_halves(type)) return lanewise<on_halves<U16, add<U32>>>;
      if (step.has(ir::saturates)) return slow<add_saturated>();
      return by_cell(type, []<class C>(C) { return fast<add<C>>(); });
    case Opcode::sub:
      if (step.has(ir::saturates)) return slow<subtract_saturated>();
      return by_cell(type, []<class C>(C) { return fast<subtract<C>>(); });
    case Opcode::mul: return by_cell(type, []<class C>(C) { return fast<multiply<C>>(); });
    case Opcode::mad: return by_cell(type, []<class C>(C) { return fast<multiply_add<C>>(); });
    case Opcode::neg: return by_cell(type, []<class C>(C) { return fast<negate<C>>(); });
    case Opcode::mul_high:
      return by_integer_type(type, []<class T>(T) { return fast<multiply_high<T>>(); });
    case Opcode::mul_wide:
      return by_integer_type(type, []<class T>(T) {
        return fast<multiply_wide<std::conditional_t<sizeof(T) == 8, U32, T>>>();
      });
    case Opcode::div: return by_integer_type(type, []<class T>(T) { return slow<divide<T>>(); });
    case Opcode::rem: return by_integer_type(type, []<class T>(T) { return slow<remainder<T>>(); });
    case Opcode::sad:
      return by_integer_type(type, []<class T>(T) { return slow<add_distance<T>>(); });
    case Opcode::abs:
      return by_integer_type(type,
                             []<class T>(T) { return fast<absolute<std::make_signed_t<T>>>(); });
    default: return extremum_handler(step.opcode == Opcode::min, type);
  }
}

void register_integer(HandlerTable& table) {
  table.add({Opcode::mul_high, Opcode::mul_wide, Opcode::rem, Opcode::sad}, choose_integer);
  table.add({Opcode::mul24, Opcode::dp2a, Opcode::dp4a}, choose_parted_product);
}

}  // namespace cujit::sim::arithmetic
