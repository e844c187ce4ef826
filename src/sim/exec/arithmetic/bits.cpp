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

Type bits_type(Decoder& decoder) { return type_among(decoder, {Type::b32, Type::b64}); }

template <class Pick>
Handler by_word_type(Type type, Pick pick) {
  if (size_of(type) == 8) return is_signed(type) ? pick(S64{}) : pick(U64{});
  return is_signed(type) ? pick(S32{}) : pick(U32{});
}

Type word_type(Decoder& decoder) {
  return type_among(decoder, {Type::u32, Type::s32, Type::u64, Type::s64});
}

void decode_popc(Decoder& decoder) {
  const Type type = bits_type(decoder);
  emit_as_written(decoder, by_cell(type, []<class C>(C) { return fast<count_ones<C>>(); }),
                  {Type::u32, type});
}

void decode_clz(Decoder& decoder) {
  const Type type = bits_type(decoder);
  emit_as_written(decoder, by_cell(type, []<class C>(C) { return fast<leading_zeros<C>>(); }),
                  {Type::u32, type});
}

void decode_brev(Decoder& decoder) {
  const Type type = bits_type(decoder);
  emit_uniform(decoder, by_cell(type, []<class C>(C) { return fast<reverse<C>>(); }), type, 1);
}

void decode_bfind(Decoder& decoder) {
  const Type type = word_type(decoder);
  emit_as_written(decoder, by_word_type(type, []<class T>(T) { return slow<find_top_bit<T>>(); }),
                  {Type::u32, type}, decoder.accept("shiftamt") ? 1 : 0);
}

void decode_fns(Decoder& decoder) {
  emit_uniform(decoder, slow<find_nth_set>(), type_among(decoder, {Type::b32}), 3);
}

void decode_bfe(Decoder& decoder) {
  const Type type = word_type(decoder);
  emit_as_written(decoder, by_word_type(type, []<class T>(T) { return fast<extract<T>>(); }),
                  {type, type, Type::u32, Type::u32});
}

void decode_bfi(Decoder& decoder) {
  const Type type = bits_type(decoder);
  emit_as_written(decoder, by_cell(type, []<class C>(C) { return fast<insert<C>>(); }),
                  {type, type, type, Type::u32, Type::u32});
}

void decode_szext(Decoder& decoder) {
  const Type type = type_among(decoder, {Type::u32, Type::s32});
  emit_uniform(decoder, is_signed(type) ? slow<extend<S32>>() : slow<extend<U32>>(), type, 2,
               require_one_of(decoder, {"clamp", "wrap"}));
}

void decode_bmsk(Decoder& decoder) {
  emit_uniform(decoder, slow<bit_mask>(), type_among(decoder, {Type::b32}), 2,
               require_one_of(decoder, {"clamp", "wrap"}));
}

}  // namespace

void register_bits(OpcodeTable& table) {
  table.add("popc", decode_popc);
  table.add("clz", decode_clz);
  table.add("brev", decode_brev);
  table.add("bfind", decode_bfind);
  table.add("fns", decode_fns);
  table.add("bfe", decode_bfe);
  table.add("bfi", decode_bfi);
  table.add("szext", decode_szext);
  table.add("bmsk", decode_bmsk);
}

}  // namespace cujit::sim::arithmetic
