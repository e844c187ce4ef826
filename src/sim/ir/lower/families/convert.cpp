// cvt.

#include <utility>

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

std::optional<Rounding> accept_whole_rounding(Decoder& decoder) {
  const auto index = decoder.accept_one_of({"rni", "rzi", "rmi", "rpi"});
  return index ? std::optional{static_cast<Rounding>(*index)} : std::nullopt;
}

void require_any_integer(const Decoder& decoder, Type type) {
  if (type != Type::u8 && type != Type::s8) require_integer(decoder, type);
}

/// Emits `operation` on the source, extended to 64 bits.
void emit_from_extended(Decoder& decoder, Operation operation) {
  const Value wide = decoder.compute(conversion(Type::u64, operation.from), Type::u64,
                                     {decoder.source(1, operation.from)});
  operation.from = is_signed(operation.from) ? Type::s64 : Type::u64;
  decoder.emit(operation, {decoder.destination(0, operation.type)}, {wide});
}

void decode_integer_to_integer(Decoder& decoder, Type to, Type from) {
  if (decoder.accept("sat")) return emit_from_extended(decoder, conversion(to, from, saturates));
  if (size_of(to) >= 4) return decoder.emit_as_written(conversion(to, from), {to, from});
  // The register may be wider than the type, and then holds the result extended.
  Value value = decoder.source(1, from);
  if (size_of(from) == 8 || size_of(from) < size_of(to)) {
    value = decoder.compute(conversion(Type::u32, from), Type::u32, {value});
  }
  decoder.emit(conversion(Type::u32, to), {decoder.destination(0, to)}, {value});
}

void decode_integer_to_float(Decoder& decoder, Type to, Type from) {
  const auto rounding = accept_rounding(decoder);
  if (!rounding) decoder.malformed("a rounding modifier is required");
  if (is_packed(to)) decoder.reject(to);
  require_arithmetic_float(decoder, to);
  decoder.accept("ftz");  // No whole number is subnormal.
  const Operation operation =
      conversion(to, from, flag_if(decoder.accept("sat"), saturates), *rounding);
  // An integer that a float cannot hold is infinite as an f16 anyway.
  const bool rounds_twice = to == Type::bf16 && size_of(from) == 8;
  if (rounds_twice || rounding != Rounding::nearest || operation.flags != 0) {
    return emit_from_extended(decoder, operation);
  }
  if (size_of(to) > 2) return decoder.emit_as_written(operation, {to, from});
  const Type roomy = to == Type::f16 ? Type::f32 : Type::f64;
  const Value value = decoder.compute(conversion(roomy, from), roomy, {decoder.source(1, from)});
  decoder.emit(conversion(to, roomy), {decoder.destination(0, to)}, {value});
}

Value rounded(Decoder& decoder, Value value, Type type, Rounding rounding) {
  return decoder.compute({Opcode::round, type, 0, 0, type, rounding}, type, {value});
}

void decode_float_to_integer(Decoder& decoder, Type to, Type from) {
  const auto rounding = accept_whole_rounding(decoder);
  if (!rounding) decoder.malformed("an integer rounding modifier is required");
  if (is_packed(from)) decoder.reject(from);
  require_arithmetic_float(decoder, from);
  decoder.accept("sat");  // These always saturate.
  Value value = decoder.source(1, from);
  if (from == Type::f32 && decoder.accept("ftz"))
    value = decoder.compute({Opcode::flush, from}, from, {value});
  if (size_of(from) == 2) value = widened(decoder, value, std::exchange(from, Type::f32));
  if (*rounding != Rounding::zero) value = rounded(decoder, value, from, *rounding);
  decoder.emit(conversion(to, from, 0, Rounding::zero), {decoder.destination(0, to)}, {value});
}

Operation accept_conversion(Decoder& decoder, Type to, Type from, bool needs_rounding) {
  const auto rounding = accept_rounding(decoder);
  if (!rounding && needs_rounding) decoder.malformed("a rounding modifier is required");
  return conversion(to, from,
                    flag_if(decoder.accept("relu"), rectifies) |
                        flag_if(decoder.accept("satfinite"), stays_finite),
                    rounding.value_or(Rounding::nearest));
}

void decode_to_tf32(Decoder& decoder) {
  decoder.emit_uniform(
      decoder.accept("rna")
          ? conversion(Type::tf32, Type::f32,
                       ties_away | flag_if(decoder.accept("satfinite"), stays_finite))
          : accept_conversion(decoder, Type::tf32, Type::f32, true),
      1);
}

void decode_float_to_float(Decoder& decoder, Type to, Type from) {
  if (to == Type::tf32 && from == Type::f32) return decode_to_tf32(decoder);
  require_arithmetic_float(decoder, to);
  require_arithmetic_float(decoder, from);
  if (is_packed(to) && size_of(to) == 4 && from == Type::f32) {
    return decoder.emit_as_written(accept_conversion(decoder, to, from, true), {to, from, from});
  }
  if (is_packed(to) || is_packed(from)) decoder.reject(is_packed(to) ? to : from);

  const auto whole = to == from ? accept_whole_rounding(decoder) : std::nullopt;
  Operation operation = accept_conversion(decoder, to, from, size_of(to) < size_of(from));
  const bool flush = (to == Type::f32 || from == Type::f32) && decoder.accept("ftz");
  operation.flags |= flag_if(decoder.accept("sat"), saturates) |
                     flag_if(flush && from != Type::f32 && from != Type::f16, flushes);
  Value value = decoder.source(1, from);
  // The hardware ignores .ftz on the way to f16.
  if (flush && from == Type::f32 && to != Type::f16) {
    value = decoder.compute(conversion(from, from, flushes), from, {value});
  }
  if (whole) {
    if (size_of(from) == 2)
      value = widened(decoder, value, std::exchange(operation.from, Type::f32));
    value = rounded(decoder, value, operation.from, *whole);
  }
  decoder.emit(operation, {decoder.destination(0, to)}, {value});
}

void decode_tiny_floats(Decoder& decoder, Type to, Type from) {
  const Type other = is_tiny_pair(to) ? from : to;
  if (other != Type::f16x2 && other != Type::bf16x2 && from != Type::f32) decoder.reject(other);
  decoder.emit_as_written(accept_conversion(decoder, to, from, true),
                          from == Type::f32 ? std::vector{to, from, from} : std::vector{to, from});
}

void decode_pack(Decoder& decoder) {
  decoder.require_one_of({"sat"});
  const unsigned kind = decoder.require_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const Type type = decoder.type_among({Type::s32});
  const Value rest = kind >= 6 ? Value{} : decoder.source(3, decoder.type_among({Type::b32}));
  decoder.emit({Opcode::pack_clamped, type, 0, kind}, {decoder.destination(0, Type::b32)},
               {decoder.source(1, type), decoder.source(2, type), rest});
}

void decode_cvt(Decoder& decoder) {
  if (decoder.accept("pack")) return decode_pack(decoder);
  if (decoder.accept("rs")) decoder.unsupported("stochastic rounding");
  const Type to = decoder.type();
  const Type from = decoder.type();
  if (is_tiny_pair(to) || is_tiny_pair(from)) return decode_tiny_floats(decoder, to, from);
  if (!is_float(to)) require_any_integer(decoder, to);
  if (!is_float(from)) require_any_integer(decoder, from);
  if (is_float(to)) {
    (is_float(from) ? decode_float_to_float : decode_integer_to_float)(decoder, to, from);
  } else {
    (is_float(from) ? decode_float_to_integer : decode_integer_to_integer)(decoder, to, from);
  }
}

}  // namespace

void register_convert(OpcodeTable& table) { table.add("cvt", decode_cvt); }

}  // namespace cujit::sim::ir
