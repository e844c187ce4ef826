// Bitwise logic on words and predicates, shifts and byte permutes.

#include <algorithm>
#include <functional>

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim::arithmetic {
namespace {

// clang-format off
template <class Operator, class C> C bitwise(C a, C b) { return Operator{}(a, b); }
template <class T> T is_zero(T a) { return a == 0 ? 1 : 0; }
template <class C> C shift_left(C a, U32 count) { return count < width<C> ? a << count : 0; }
// clang-format on

template <class Operator>
void on_predicates(Lanes& lanes, const Instruction& instruction) {
  const Slot* const operands = instruction.operands;
  lanes.set_predicate(operands[0],
                      Operator{}(lanes.predicate(operands[1]), lanes.predicate(operands[2])));
}

template <class T>
Cell<T> shift_right(T a, U32 count) {
  constexpr U32 top = width<Cell<T>> - 1;
  if constexpr (std::is_signed_v<T>) {
    return to_cell(a >> (count < top ? count : top));
  } else {
    return count <= top ? to_cell(a) >> count : 0;
  }
}

template <bool Left, bool Wrap>
U32 funnel_shift(U32 low, U32 high, U32 count) {
  count = Wrap ? count % 32 : std::min(count, 32U);
  const U32 right = Left ? 32 - count : count;
  return shift_right(low, right) | shift_left(high, 32 - right);
}

/// The mode is the truth table.
U32 lookup(U32 a, U32 b, U32 c, Mode mode) {
  const auto choose = [](U32 by, U32 clear, U32 set) { return (by & set) | (~by & clear); };
  const auto by_c = [&](unsigned row) {
    return choose(c, 0 - (mode.bits >> row & 1U), 0 - (mode.bits >> (row + 1) & 1U));
  };
  return choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)));
}

U32 permute(U32 a, U32 b, U32 selectors) {
  const auto byte = [=](unsigned index) {
    const U32 selector = selectors >> (4 * index);
    const U32 picked = ((selector & 4U) != 0 ? b : a) >> (8 * (selector & 3U)) & 0xffU;
    const U32 sign = (picked >> 7U) * 0xffU;
    return ((selector & 8U) != 0 ? sign : picked) << (8 * index);
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

/// By the variant of `prmt`, less one.
constexpr U16 pattern_selectors[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};

U32 permute_by_pattern(U32 a, U32 b, U32 row, Mode mode) {
  return permute(a, b, pattern_selectors[mode.bits - 1][row % 4]);
}

template <class Operator>
Handler bitwise_handler(Type type) {
  if (type == Type::pred) return on_predicates<Operator>;
  return by_cell(type, []<class C>(C) { return fast<bitwise<Operator, C>>(); });
}

Choice choose_logic(const ir::Instruction& step) {
  const Type type = step.type;
  const bool wraps = step.has(ir::wraps);
  switch (step.opcode) {
    case Opcode::and_: return bitwise_handler<std::bit_and<>>(type);
    case Opcode::or_: return bitwise_handler<std::bit_or<>>(type);
    case Opcode::xor_: return bitwise_handler<std::bit_xor<>>(type);
    case Opcode::cnot:
      return by_integer_type(type,
                             []<class T>(T) { return slow<is_zero<std::make_unsigned_t<T>>>(); });
    case Opcode::shl: return by_cell(type, []<class C>(C) { return fast<shift_left<C>>(); });
    case Opcode::shr:
      return by_integer_type(type, []<class T>(T) { return fast<shift_right<T>>(); });
    case Opcode::prmt: return step.variant != 0 ? slow<permute_by_pattern>() : fast<permute>();
    default:
      if (step.variant != 0)
        return wraps ? fast<funnel_shift<true, true>>() : fast<funnel_shift<true, false>>();
      return wraps ? fast<funnel_shift<false, true>>() : fast<funnel_shift<false, false>>();
  }
}

}  // namespace

void register_logic(HandlerTable& table) {
  table.add({Opcode::and_, Opcode::or_, Opcode::xor_, Opcode::cnot, Opcode::shl, Opcode::shr,
             Opcode::prmt, Opcode::funnel},
            choose_logic);
  table.add(Opcode::lop3, fast<lookup>());
}

}  // namespace cujit::sim::arithmetic
