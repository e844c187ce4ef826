#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "sim/exec/handler_table.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim::arithmetic {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;
using U128 = __uint128_t;
using S128 = __int128_t;

template <class T>
inline constexpr unsigned width = 8 * sizeof(T);

/// The opcodes that take both integers and floats, as the IR numbers them.
enum class Op : U8 { add, sub, mul, mad, div, rcp, sqrt, abs, neg, min, max };
static_assert(static_cast<Opcode>(Op::add) == Opcode::add &&
              static_cast<Opcode>(Op::max) == Opcode::max);

Choice choose_integer(const ir::Instruction& step);
Choice choose_float(const ir::Instruction& step);
Choice choose_approximate(const ir::Instruction& step);

void register_integer(HandlerTable& table);
void register_carry(HandlerTable& table);
void register_bits(HandlerTable& table);
void register_logic(HandlerTable& table);
void register_compare(HandlerTable& table);
void register_convert(HandlerTable& table);
void register_video(HandlerTable& table);

/// The handler of a scalar function that vectorises, and that kernels run often.
template <auto Function>
Handler fast() {
  return vectorized<lanewise<Function>>();
}

/// The handler of any other scalar function.
template <auto Function>
Handler slow() {
  return active_lanewise<Function>;
}

/// `pick(T{})`, for the C++ type of an integer of 16 to 64 bits; `.bN` counts as unsigned.
template <class Pick>
Handler by_integer_type(Type type, Pick pick) {
  switch (type) {
    case Type::b16:
    case Type::u16: return pick(U16{});
    case Type::b32:
    case Type::u32: return pick(U32{});
    case Type::s16: return pick(S16{});
    case Type::s32: return pick(S32{});
    case Type::s64: return pick(S64{});
    default: return pick(U64{});
  }
}

/// `pick(cell)`, for operations whose low bits depend on neither the width nor the sign.
template <class Pick>
Handler by_cell(Type type, Pick pick) {
  return size_of(type) == 8 ? pick(U64{}) : pick(U32{});
}

/// `value`, clamped to the range of an integer of `bits` bits.
constexpr S128 saturate(S128 value, unsigned bits, bool is_signed) {
  const S128 high = (S128{1} << (is_signed ? bits - 1 : bits)) - 1;
  const S128 low = is_signed ? -high - 1 : 0;
  return value < low ? low : value > high ? high : value;
}

/// The low `count` bits set, for any count.
template <class T>
constexpr T low_bits(unsigned count) {
  return count >= width<T> ? static_cast<T>(~T{0}) : static_cast<T>((T{1} << count) - 1);
}

/// The `bits` bits at `position`, extended to the signed type T.
template <class T>
constexpr T field(U32 word, unsigned position, unsigned bits, bool is_signed) {
  const U32 sign = U32{is_signed} << (bits - 1);
  return static_cast<T>((word >> position & low_bits<U32>(bits)) ^ sign) - static_cast<T>(sign);
}

}  // namespace cujit::sim::arithmetic
