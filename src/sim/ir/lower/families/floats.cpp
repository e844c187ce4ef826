// Floating-point arithmetic, correctly rounded and approximate.

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

constexpr unsigned source_count(Opcode opcode) {
  if (opcode == Opcode::mad) return 3;
  return opcode >= Opcode::rcp && opcode <= Opcode::neg ? 1 : 2;
}

Operation accept_modifiers(Decoder& decoder, Opcode opcode, Type type) {
  Operation operation{opcode, type};
  const auto take = [&](bool is_allowed, std::string_view modifier, Flag flag) {
    operation.flags |= flag_if(is_allowed && decoder.accept(modifier), flag);
  };
  const bool is_double = type == Type::f64;
  const bool is_half = !is_double && type != Type::f32 && type != Type::f32x2;
  take(!is_double, "ftz", flushes);
  if (opcode == Opcode::min || opcode == Opcode::max) {
    take(!is_double, "NaN", keeps_nan);
    take(!is_double, "abs", takes_magnitude);
    take(operation.has(takes_magnitude), "xorsign", xors_signs);
  } else if (opcode != Opcode::abs && opcode != Opcode::neg) {
    if (is_half && opcode > Opcode::mad) decoder.reject(type);
    const auto rounding = accept_rounding(decoder);
    if (!rounding && opcode >= Opcode::mad) decoder.malformed("a rounding modifier is required");
    operation.rounding = rounding.value_or(Rounding::nearest);
    take(!is_double && opcode <= Opcode::mad, "sat", saturates);
    take(is_half && opcode == Opcode::mad, "relu", rectifies);
  }
  return operation;
}

void decode_approximate(Decoder& decoder, Opcode opcode, Type type, bool full_range) {
  const bool divides = type == Type::f32 && opcode == Opcode::div;
  if (!divides && (full_range || (opcode != Opcode::rcp && opcode != Opcode::sqrt))) {
    decoder.malformed("this instruction has no such approximate form");
  }
  std::uint32_t flags = approximates | flag_if(full_range, has_full_range);
  if (type == Type::f64 && opcode == Opcode::rcp) {
    decoder.require_one_of({"ftz"});
    flags |= flushes;
  } else if (type != Type::f32) {
    decoder.reject(type);
  }
  decoder.emit_uniform({opcode, type, flags | flag_if(decoder.accept("ftz"), flushes)},
                       source_count(opcode));
}

void decode_fma(Decoder& decoder) { decode_float(decoder, Opcode::mad, decoder.type()); }

template <Opcode Code, Type... Allowed>
void decode_function(Decoder& decoder) {
  decoder.require_one_of({"approx"});
  const Type type = decoder.type_among({Type::f32, Allowed...});
  decoder.emit_uniform({Code, type, approximates | flag_if(decoder.accept("ftz"), flushes)}, 1);
}

template <Opcode Code>
constexpr Decode also_on_halves =
    decode_function<Code, Type::f16, Type::f16x2, Type::bf16, Type::bf16x2>;

void decode_copysign(Decoder& decoder) {
  decoder.emit_uniform({Opcode::copysign, decoder.type_among({Type::f32, Type::f64})}, 2);
}

}  // namespace

std::optional<Rounding> accept_rounding(Decoder& decoder) {
  const auto index = decoder.accept_one_of({"rn", "rz", "rm", "rp"});
  return index ? std::optional{static_cast<Rounding>(*index)} : std::nullopt;
}

void require_arithmetic_float(const Decoder& decoder, Type type) {
  if (type < Type::f16 || type > Type::f64 || type == Type::tf32) decoder.reject(type);
}

Value widened(Decoder& decoder, Value source, Type type, unsigned index) {
  require_arithmetic_float(decoder, type);
  const Type element = type == Type::f16 || type == Type::f16x2 ? Type::f16 : Type::bf16;
  return decoder.compute({Opcode::widen, Type::f32, 0, index, element}, Type::f32, {source});
}

void decode_float(Decoder& decoder, Opcode opcode, Type type) {
  if (const auto kind = is_float(type) ? decoder.accept_one_of({"approx", "full"}) : std::nullopt) {
    return decode_approximate(decoder, opcode, type, *kind == 1);
  }
  require_arithmetic_float(decoder, type);
  Operation operation = accept_modifiers(decoder, opcode, type);
  const bool saturate_after = type == Type::f32 && operation.has(saturates);
  if (saturate_after) operation.flags ^= saturates;
  const unsigned count = source_count(opcode);
  // In `add.f32.f16` and `fma.rn.f32.bf16`, all but the last source have the second type.
  const bool may_mix = type == Type::f32 && opcode <= Opcode::mad && opcode != Opcode::mul;
  const Type leading = may_mix ? decoder.accept_type().value_or(type) : type;
  if (leading != type && size_of(leading) != 2) decoder.reject(leading);

  const Value result = decoder.destination(0, type);
  Values sources;
  for (unsigned i = 1; i <= count; ++i) {
    sources.push_back(i < count && leading != type
                          ? widened(decoder, decoder.source(i, leading), leading)
                          : decoder.source(i, type));
  }
  if (opcode >= Opcode::min && type == Type::f32 && decoder.operand_count() == 4) {
    sources = {decoder.compute(operation, type, sources), decoder.source(3, type)};
  }
  if (!saturate_after) return void(decoder.emit(operation, {result}, sources));
  decoder.emit(conversion(type, type, saturates), {result},
               {decoder.compute(operation, type, sources)});
}

void register_floats(OpcodeTable& table) {
  table.add("fma", decode_fma);
  table.add("rsqrt", decode_function<Opcode::rsqrt, Type::f64>);
  table.add("sin", decode_function<Opcode::sin>);
  table.add("cos", decode_function<Opcode::cos>);
  table.add("lg2", decode_function<Opcode::lg2>);
  table.add("ex2", also_on_halves<Opcode::ex2>);
  table.add("tanh", also_on_halves<Opcode::tanh>);
  table.add("copysign", decode_copysign);
}

}  // namespace cujit::sim::ir
