// Integer sums, products, quotients, extrema and dot products.

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

bool is_pair_of_halves(Type type) { return type == Type::u16x2 || type == Type::s16x2; }

void require_number(const Decoder& decoder, Type type) {
  const char category = info_of(type).category;
  if ((category != 'u' && category != 's') || size_of(type) < 2) decoder.reject(type);
}

Operation sum_or_difference(Decoder& decoder, Opcode opcode, Type type) {
  return {opcode, type, flag_if(type == Type::s32 && decoder.accept("sat"), saturates)};
}

Operation half_product(Decoder& decoder, Type type) {
  return {decoder.require_one_of({"lo", "hi"}) == 0 ? Opcode::mul : Opcode::mul_high, type};
}

/// Emits `product`, and adds operand 3 to it if `accumulate`.
void emit_product(Decoder& decoder, const Operation& product, Type result, bool accumulate) {
  const Type factors = product.type;
  if (!accumulate) return decoder.emit_as_written(product, {result, factors, factors});
  const Value partial =
      decoder.compute(product, result, {decoder.source(1, factors), decoder.source(2, factors)});
  decoder.emit(sum_or_difference(decoder, Opcode::add, result), {decoder.destination(0, result)},
               {partial, decoder.source(3, result)});
}

void decode_product(Decoder& decoder, Type type, bool accumulate) {
  if (accumulate && decoder.accept("lo")) return decoder.emit_uniform({Opcode::mad, type}, 3);
  if (!decoder.accept("wide")) {
    return emit_product(decoder, half_product(decoder, type), type, accumulate);
  }
  if (size_of(type) == 8) decoder.reject(type);
  const Type wide = size_of(type) == 4 ? Type::u64 : is_signed(type) ? Type::s32 : Type::u32;
  emit_product(decoder, {Opcode::mul_wide, type}, wide, accumulate);
}

void decode_extremum(Decoder& decoder, Opcode opcode, Type type) {
  if (!is_signed(type) || !decoder.accept("relu")) return decoder.emit_uniform({opcode, type}, 2);
  const Value partial =
      decoder.compute({opcode, type}, type, {decoder.source(1, type), decoder.source(2, type)});
  decoder.emit({Opcode::max, type}, {decoder.destination(0, type)},
               {partial, Value::constant(0, type)});
}

void decode_carry(Decoder& decoder, Opcode opcode, Type type, bool carry_in) {
  if (type != Type::u32 && type != Type::s32 && type != Type::u64 && type != Type::s64) {
    decoder.reject(type);
  }
  const std::uint32_t flags =
      flag_if(carry_in, reads_carry) | flag_if(!carry_in || decoder.accept("cc"), writes_carry);
  Values terms{decoder.source(1, type), decoder.source(2, type)};
  if (opcode == Opcode::mad) {
    terms = {decoder.compute(half_product(decoder, type), type, terms), decoder.source(3, type)};
  }
  decoder.emit({opcode == Opcode::sub ? Opcode::sub_carry : Opcode::add_carry, type, flags},
               {decoder.destination(0, type)}, terms);
}

void decode_by_type(Decoder& decoder, Opcode opcode) {
  const Type type = decoder.type();
  if (is_float(type)) return decode_float(decoder, opcode, type);
  require_number(decoder, type);
  if (opcode == Opcode::min || opcode == Opcode::max) return decode_extremum(decoder, opcode, type);
  if (is_pair_of_halves(type) && opcode != Opcode::add) decoder.reject(type);
  const bool may_carry = opcode == Opcode::add || opcode == Opcode::sub || opcode == Opcode::mad;
  if (may_carry && decoder.accept("cc")) return decode_carry(decoder, opcode, type, false);
  switch (opcode) {
    case Opcode::add:
    case Opcode::sub: return decoder.emit_uniform(sum_or_difference(decoder, opcode, type), 2);
    case Opcode::mul:
    case Opcode::mad: return decode_product(decoder, type, opcode == Opcode::mad);
    case Opcode::div: return decoder.emit_uniform({opcode, type}, 2);
    case Opcode::abs:
    case Opcode::neg:
      if (is_signed(type)) return decoder.emit_uniform({opcode, type}, 1);
      [[fallthrough]];
    default: decoder.reject(type);
  }
}

template <Opcode Code>
void decode_shared(Decoder& decoder) {
  decode_by_type(decoder, Code);
}

template <Opcode Code>
void decode_with_carry_in(Decoder& decoder) {
  decode_carry(decoder, Code, decoder.type(), true);
}

template <Opcode Code, unsigned Sources>
void decode_plain(Decoder& decoder) {
  const Type type = decoder.type();
  require_number(decoder, type);
  require_integer(decoder, type);
  decoder.emit_uniform({Code, type}, Sources);
}

std::uint32_t require_half(Decoder& decoder) {
  return flag_if(decoder.require_one_of({"lo", "hi"}) == 1, takes_high);
}

void decode_product24(Decoder& decoder) {
  const Type type = decoder.type_among({Type::u32, Type::s32});
  emit_product(decoder, {Opcode::mul24, type, require_half(decoder)}, type,
               decoder.opcode() == "mad24");
}

void decode_dot_product(Decoder& decoder) {
  Operation dot{Opcode::dp4a};
  if (decoder.opcode() == "dp2a") dot = {Opcode::dp2a, Type::b32, require_half(decoder)};
  dot.type = decoder.type_among({Type::u32, Type::s32});
  dot.from = decoder.type_among({Type::u32, Type::s32});
  decoder.emit_uniform(dot, 3);
}

}  // namespace

void require_integer(const Decoder& decoder, Type type) {
  if (type == Type::pred || type > Type::s64 || size_of(type) < 2 || size_of(type) > 8) {
    decoder.reject(type);
  }
}

void register_integers(OpcodeTable& table) {
  table.add("add", decode_shared<Opcode::add>);
  table.add("sub", decode_shared<Opcode::sub>);
  table.add("mul", decode_shared<Opcode::mul>);
  table.add("mad", decode_shared<Opcode::mad>);
  table.add("div", decode_shared<Opcode::div>);
  table.add("rcp", decode_shared<Opcode::rcp>);
  table.add("sqrt", decode_shared<Opcode::sqrt>);
  table.add("abs", decode_shared<Opcode::abs>);
  table.add("neg", decode_shared<Opcode::neg>);
  table.add("min", decode_shared<Opcode::min>);
  table.add("max", decode_shared<Opcode::max>);
  table.add("addc", decode_with_carry_in<Opcode::add>);
  table.add("subc", decode_with_carry_in<Opcode::sub>);
  table.add("madc", decode_with_carry_in<Opcode::mad>);
  table.add("rem", decode_plain<Opcode::rem, 2>);
  table.add("sad", decode_plain<Opcode::sad, 3>);
  table.add({"mul24", "mad24"}, decode_product24);
  table.add({"dp2a", "dp4a"}, decode_dot_product);
}

}  // namespace cujit::sim::ir
