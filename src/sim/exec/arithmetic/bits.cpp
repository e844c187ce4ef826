// Counting, finding, extracting and inserting bits.

#include <algorithm>

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim::arithmetic {
namespace {

constexpr U32 not_found = ~U32{0};

// clang-format off
template <class C> U32 count_ones(C a) { return static_cast<U32>(std::popcount(a)); }
template <class C> U32 leading_zeros(C a) { return static_cast<U32>(std::countl_zero(a)); }
// clang-format on

template <class C>
C reverse(C a) {
  C mask = ~C{0};
  for (unsigned step = width<C> / 2; step > 0; step /= 2) {
    mask ^= mask << step;
    a = (a >> step & mask) | (a & mask) << step;
  }
  return a;
}

/// The mode is 1 for `.shiftamt`.
template <class T>
U32 find_top_bit(T a, Mode mode) {
  const Cell<T> bits = to_cell(std::cmp_less(a, 0) ? ~a : a);
  if (bits == 0) return not_found;
  return mode.bits != 0 ? leading_zeros(bits) : width<Cell<T>> - 1 - leading_zeros(bits);
}

U32 find_nth_set(U32 mask, U32 base, S32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1U) != 0 ? base : not_found;
  const S32 step = offset > 0 ? 1 : -1;
  for (U32 position = base; position < 32; position += to_cell(step)) {
    if ((mask >> position & 1U) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return not_found;
}

template <class T>
Cell<T> extract(T a, U8 position, U8 length) {
  using C = Cell<T>;
  constexpr unsigned top = width<C> - 1;
  const C shifted =
      position > top && std::is_unsigned_v<T> ? 0 : to_cell(a >> std::min<unsigned>(position, top));
  const C mask = low_bits<C>(length);
  const bool negative = std::is_signed_v<T> && (shifted & mask & ~(mask >> 1U)) != 0;
  return negative ? shifted | ~mask : shifted & mask;
}

template <class C>
C insert(C bits, C into, U8 position, U8 length) {
  if (position >= width<C>) return into;
  const C mask = low_bits<C>(length) << position;
  return (into & ~mask) | (bits << position & mask);
}

/// The mode is 1 for `.wrap`, and 0 for `.clamp`.
U32 limit_count(U32 count, Mode mode) { return mode.bits != 0 ? count % 32 : std::min(count, 32U); }

template <class T>
U32 extend(T a, U32 bits, Mode mode) {
  return extract(a, 0, static_cast<U8>(limit_count(bits, mode)));
}

U32 bit_mask(U32 position, U32 length, Mode mode) {
  return static_cast<U32>(low_bits<U64>(limit_count(length, mode)) << limit_count(position, mode));
}

template <class Pick>
Handler by_word_type(Type type, Pick pick) {
  if (size_of(type) == 8) return is_signed(type) ? pick(S64{}) : pick(U64{});
  return is_signed(type) ? pick(S32{}) : pick(U32{});
}

Choice choose_bits(const ir::Instruction& step) {
  const Type type = step.type;
  const U32 wraps = step.has(ir::wraps) ? 1 : 0;
  switch (step.opcode) {
    case Opcode::popc: return by_cell(type, []<class C>(C) { return fast<count_ones<C>>(); });
    case Opcode::clz: return by_cell(type, []<class C>(C) { return fast<leading_zeros<C>>(); });
    case Opcode::brev: return by_cell(type, []<class C>(C) { return fast<reverse<C>>(); });
    case Opcode::bfi: return by_cell(type, []<class C>(C) { return fast<insert<C>>(); });
    case Opcode::bfind:
      return by_word_type(type, []<class T>(T) { return slow<find_top_bit<T>>(); });
    case Opcode::bfe: return by_word_type(type, []<class T>(T) { return fast<extract<T>>(); });
    case Opcode::szext: return {is_signed(type) ? slow<extend<S32>>() : slow<extend<U32>>(), wraps};
    default: return {slow<bit_mask>(), wraps};
  }
}

}  // namespace

void register_bits(HandlerTable& table) {
  table.add({Opcode::popc, Opcode::clz, Opcode::brev, Opcode::bfi, Opcode::bfind, Opcode::bfe,
             Opcode::szext, Opcode::bmsk},
            choose_bits);
  table.add(Opcode::fns, slow<find_nth_set>());
}

}  // namespace cujit::sim::arithmetic
