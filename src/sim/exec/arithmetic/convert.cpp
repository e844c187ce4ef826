// cvt to and from integers.

#include "sim/exec/arithmetic/convert.hpp"

#include "sim/exec/arithmetic/host_float.hpp"
#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

enum : U32 { bits_mask = 0xff, signed_result = 0x100 };

U32 range_of(unsigned bits, bool is_signed) { return bits | (is_signed ? signed_result : 0U); }

/// The mode is from `range_of`.
template <class Result, class From>
Result clamp(From value, Mode mode) {
  return static_cast<Result>(
      saturate(value, mode.bits & bits_mask, (mode.bits & signed_result) != 0));
}

U32 pack_clamped(S32 a, S32 b, U32 rest, Mode mode) {
  const unsigned bits = mode.bits & bits_mask;
  const auto element = [=](S32 value) { return clamp<U64>(value, mode) & low_bits<U64>(bits); };
  return static_cast<U32>((U64{rest} << bits | element(a)) << bits | element(b));
}

template <class To, class From>
Cell<To> truncate(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr auto low = static_cast<From>(Limits::min());
  constexpr auto past_high = static_cast<From>(U128{Limits::max()} + 1);
  // A NaN gives the top bit where either type has 64 bits, and otherwise zero.
  constexpr auto for_nan =
      static_cast<To>(U64{sizeof(To) == 8 || sizeof(From) == 8} << (width<To> - 1));
  const From raised = value > low ? value : low;
  const Cell<To> in_range = to_cell(static_cast<To>(raised < past_high ? raised : 0));
  const Cell<To> clamped = value >= past_high ? to_cell(Limits::max()) : in_range;
  return std::isnan(value) ? to_cell(for_nan) : clamped;
}

template <class Result, class From>
Result soft_from_integer(From value, Mode bits) {
  const FloatMode mode = FloatMode::of(bits);
  const bool negative = std::cmp_less(value, 0);
  const Real exact{.negative = negative,
                   .significand = negative ? 0 - to_cell(value) : to_cell(value)};
  return static_cast<Result>(
      mode.clamp(encode(format_of(mode.format), exact, mode.rounding, false)));
}

template <class Pick>
Handler by_any_integer(const Decoder& decoder, Type type, Pick pick) {
  if (type == Type::u8) return pick(U8{});
  return type == Type::s8 ? pick(S8{}) : by_integer_type(decoder, type, pick);
}

/// Extends or truncates to a whole cell of `to`.
Handler resize_handler(const Decoder& decoder, Type to, Type from) {
  return by_any_integer(decoder, from, [&]<class From>(From) {
    return by_cell(to, []<class To>(To) { return fast<cast<To, From>>(); });
  });
}

/// Emits `pick(result cell, U64 or S64)` on the source, extended to 64 bits.
template <class Pick>
void emit_from_extended(Decoder& decoder, Type to, Type from, U32 mode, Pick pick) {
  const Slot wide =
      emit_temporary(decoder, resize_handler(decoder, Type::u64, from), decoder.source(1, from));
  const Handler handler = by_cell(
      to, [&](auto cell) { return is_signed(from) ? pick(cell, S64{}) : pick(cell, U64{}); });
  decoder.emit(handler, {decoder.destination(0, to), wide}, mode);
}

void decode_integer_to_integer(Decoder& decoder, Type to, Type from) {
  const Handler extend_result = resize_handler(decoder, to, to);
  if (decoder.accept("sat")) {
    return emit_from_extended(decoder, to, from, range_of(8 * size_of(to), is_signed(to)),
                              []<class C, class From>(C, From) { return slow<clamp<C, From>>(); });
  }
  const Handler resize = resize_handler(decoder, to, from);
  if (size_of(to) >= 4) return emit_as_written(decoder, resize, {to, from});
  // The register may be wider than the type, and then holds the result extended.
  Slot value = decoder.source(1, from);
  if (size_of(from) == 8 || size_of(from) < size_of(to))
    value = emit_temporary(decoder, resize, value);
  decoder.emit(extend_result, {decoder.destination(0, to), value});
}

void decode_integer_to_float(Decoder& decoder, Type to, Type from) {
  const auto rounding = accept_rounding(decoder);
  if (!rounding) decoder.malformed("a rounding modifier is required");
  if (is_packed(to)) reject_type(decoder, to);
  decoder.accept("ftz");  // No whole number is subnormal.
  const FloatMode mode{.format = element_format(decoder, to),
                       .rounding = *rounding,
                       .saturate = decoder.accept("sat")};
  // An integer that a float cannot hold is infinite as an f16 anyway.
  const bool rounds_twice = to == Type::bf16 && size_of(from) == 8;
  if (rounds_twice || mode.rounding != Rounding::nearest || mode.saturate) {
    return emit_from_extended(decoder, to, from, mode.bits(), []<class C, class From>(C, From) {
      return slow<soft_from_integer<C, From>>();
    });
  }
  const Handler handler = by_any_integer(decoder, from, [&]<class From>(From) {
    return to == Type::f32 || to == Type::f16 ? fast<cast<float, From>>()
                                              : fast<cast<double, From>>();
  });
  if (size_of(to) > 2) return emit_as_written(decoder, handler, {to, from});
  const Slot wide = emit_temporary(decoder, handler, decoder.source(1, from));
  decoder.emit(to == Type::f16 ? fast<narrow<FormatId::f16>>() : fast<narrow<FormatId::bf16>>(),
               {decoder.destination(0, to), wide});
}

void decode_float_to_integer(Decoder& decoder, Type to, Type from) {
  const auto rounding = accept_whole_rounding(decoder);
  if (!rounding) decoder.malformed("an integer rounding modifier is required");
  if (is_packed(from)) reject_type(decoder, from);
  decoder.accept("sat");  // These always saturate.
  const FormatId format = element_format(decoder, from);
  const bool is_double = from == Type::f64;

  Slot value = decoder.source(1, from);
  if (size_of(from) == 2) value = emit_widened(decoder, value, format);
  if (from == Type::f32 && decoder.accept("ftz"))
    value = emit_temporary(decoder, fast<flushed>(), value);
  if (*rounding != Rounding::zero) {
    value = emit_temporary(decoder, whole_number_handler(*rounding, is_double), value);
  }
  const Handler handler = by_any_integer(decoder, to, [&]<class To>(To) {
    return is_double ? fast<truncate<To, double>>() : fast<truncate<To, float>>();
  });
  decoder.emit(handler, {decoder.destination(0, to), value});
}

void decode_pack(Decoder& decoder) {
  require_one_of(decoder, {"sat"});
  const unsigned kind = require_one_of(decoder, {"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const unsigned bits = 2U << (kind / 2);
  const Type type = type_among(decoder, {Type::s32});
  const Slot rest =
      bits == 16 ? decoder.constant(0, type) : decoder.source(3, type_among(decoder, {Type::b32}));
  decoder.emit(
      slow<pack_clamped>(),
      {decoder.destination(0, Type::b32), decoder.source(1, type), decoder.source(2, type), rest},
      range_of(bits, kind % 2 == 1));
}

void decode_cvt(Decoder& decoder) {
  if (decoder.accept("pack")) return decode_pack(decoder);
  if (decoder.accept("rs")) decoder.unsupported("stochastic rounding");
  if (decode_tiny_floats(decoder)) return;
  const Type to = decoder.type();
  const Type from = decoder.type();
  if (is_float(to)) {
    (is_float(from) ? decode_float_to_float : decode_integer_to_float)(decoder, to, from);
  } else {
    (is_float(from) ? decode_float_to_integer : decode_integer_to_integer)(decoder, to, from);
  }
}

}  // namespace

void register_convert(OpcodeTable& table) { table.add("cvt", decode_cvt); }

}  // namespace cujit::sim::arithmetic
