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

void require_number(const Decoder& decoder, Type type) {
  const char category = info_of(type).category;
  if ((category != 'u' && category != 's') || size_of(type) < 2) reject_type(decoder, type);
}

Handler sum_handler(Decoder& decoder, Type type) {
  if (type == Type::s32 && decoder.accept("sat")) return slow<add_saturated>();
  return by_cell(type, []<class C>(C) { return fast<add<C>>(); });
}

Handler difference_handler(Decoder& decoder, Type type) {
  if (type == Type::s32 && decoder.accept("sat")) return slow<subtract_saturated>();
  return by_cell(type, []<class C>(C) { return fast<subtract<C>>(); });
}

/// Emits `product`, and adds operand 3 to it if `accumulate`.
void emit_product(Decoder& decoder, Handler product, Type factors, Type result, bool accumulate,
                  U32 mode = 0) {
  if (!accumulate) return emit_as_written(decoder, product, {result, factors, factors}, mode);
  const Slot partial = decoder.temporary();
  decoder.emit(product, {partial, decoder.source(1, factors), decoder.source(2, factors)}, mode);
  decoder.emit(sum_handler(decoder, result),
               {decoder.destination(0, result), partial, decoder.source(3, result)});
}

void decode_product(Decoder& decoder, Type type, bool accumulate) {
  if (accumulate && decoder.accept("lo")) {
    const Handler handler = by_cell(type, []<class C>(C) { return fast<multiply_add<C>>(); });
    return emit_uniform(decoder, handler, type, 3);
  }
  if (!decoder.accept("wide")) {
    return emit_product(decoder, half_product(decoder, type), type, type, accumulate);
  }
  const Handler handler = by_integer_type(decoder, type, [&]<class T>(T) -> Handler {
    if constexpr (sizeof(T) < 8) return fast<multiply_wide<T>>();
    reject_type(decoder, type);
  });
  const Type wide = size_of(type) == 4 ? Type::b64 : is_signed(type) ? Type::s32 : Type::u32;
  emit_product(decoder, handler, type, wide, accumulate);
}

Handler extremum_handler(const Decoder& decoder, Op op, Type type) {
  const auto packed = [&]<class T>(T) {
    return op == Op::min ? lanewise<on_halves<T, minimum<T>>> : lanewise<on_halves<T, maximum<T>>>;
  };
  if (is_pair_of_halves(type)) return is_signed(type) ? packed(S16{}) : packed(U16{});
  return by_integer_type(decoder, type, [&]<class T>(T) {
    return op == Op::min ? fast<minimum<T>>() : fast<maximum<T>>();
  });
}

void decode_extremum(Decoder& decoder, Op op, Type type) {
  const Handler handler = extremum_handler(decoder, op, type);
  if (!is_signed(type) || !decoder.accept("relu")) return emit_uniform(decoder, handler, type, 2);
  const Slot partial = decoder.temporary();
  decoder.emit(handler, {partial, decoder.source(1, type), decoder.source(2, type)});
  decoder.emit(extremum_handler(decoder, Op::max, type),
               {decoder.destination(0, type), partial, decoder.constant(0, type)});
}

/// A binary or ternary instruction that takes any integer type and no modifier.
template <class Pick>
void decode_plain(Decoder& decoder, Type type, unsigned sources, Pick pick) {
  require_number(decoder, type);
  emit_uniform(decoder, by_integer_type(decoder, type, pick), type, sources);
}

void decode_rem(Decoder& decoder) {
  decode_plain(decoder, decoder.type(), 2, []<class T>(T) { return slow<remainder<T>>(); });
}

void decode_sad(Decoder& decoder) {
  decode_plain(decoder, decoder.type(), 3, []<class T>(T) { return slow<add_distance<T>>(); });
}

void decode_product24(Decoder& decoder) {
  const Type type = type_among(decoder, {Type::u32, Type::s32});
  const U32 mode = require_one_of(decoder, {"lo", "hi"}) * high | (is_signed(type) ? signed_a : 0U);
  emit_product(decoder, lanewise<multiply24>, type, type, decoder.opcode() == "mad24", mode);
}

template <unsigned Count>
void decode_dot_product(Decoder& decoder) {
  U32 mode = Count == 2 ? require_one_of(decoder, {"lo", "hi"}) * high : 0;
  for (const U32 flag : {signed_a, signed_b}) {
    if (is_signed(type_among(decoder, {Type::u32, Type::s32}))) mode |= flag;
  }
  emit_uniform(decoder, fast<dot_product<Count>>(), Type::b32, 3, mode);
}

}  // namespace

Handler half_product(Decoder& decoder, Type type) {
  if (require_one_of(decoder, {"lo", "hi"}) == 0) {
    return by_cell(type, []<class C>(C) { return fast<multiply<C>>(); });
  }
  return by_integer_type(decoder, type, []<class T>(T) { return fast<multiply_high<T>>(); });
}

void decode_integer(Decoder& decoder, Op op, Type type) {
  require_number(decoder, type);
  if (op == Op::min || op == Op::max) return decode_extremum(decoder, op, type);
  if (is_pair_of_halves(type)) {
    if (op != Op::add) reject_type(decoder, type);
    return emit_uniform(decoder, lanewise<on_halves<U16, add<U32>>>, type, 2);
  }
  if ((op == Op::add || op == Op::sub || op == Op::mad) && decoder.accept("cc")) {
    return decode_carry(decoder, op, type, false);
  }
  if ((op == Op::abs || op == Op::neg) && !is_signed(type)) reject_type(decoder, type);
  switch (op) {
    case Op::add: return emit_uniform(decoder, sum_handler(decoder, type), type, 2);
    case Op::sub: return emit_uniform(decoder, difference_handler(decoder, type), type, 2);
    case Op::mul: return decode_product(decoder, type, false);
    case Op::mad: return decode_product(decoder, type, true);
    case Op::div:
      return decode_plain(decoder, type, 2, []<class T>(T) { return slow<divide<T>>(); });
    case Op::abs:
      return decode_plain(decoder, type, 1,
                          []<class T>(T) { return fast<absolute<std::make_signed_t<T>>>(); });
    case Op::neg:
      return decode_plain(decoder, type, 1, []<class T>(T) { return fast<negate<Cell<T>>>(); });
    default: reject_type(decoder, type);
  }
}

void register_integer(OpcodeTable& table) {
  table.add("rem", decode_rem);
  table.add("sad", decode_sad);
  table.add("mul24", decode_product24);
  table.add("mad24", decode_product24);
  table.add("dp2a", decode_dot_product<2>);
  table.add("dp4a", decode_dot_product<4>);
}

}  // namespace cujit::sim::arithmetic
