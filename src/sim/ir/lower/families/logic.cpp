// Bitwise logic on words and predicates, shifts and byte permutes.

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

Type logic_type(Decoder& decoder) {
  return decoder.type_among({Type::pred, Type::b16, Type::b32, Type::b64});
}

Type sized_bits_type(Decoder& decoder) {
  return decoder.type_among({Type::b16, Type::b32, Type::b64});
}

template <Opcode Code>
void decode_bitwise(Decoder& decoder) {
  decoder.emit_uniform({Code, logic_type(decoder)}, 2);
}

void decode_not(Decoder& decoder) {
  const Type type = logic_type(decoder);
  decoder.emit({Opcode::xor_, type}, {decoder.destination(0, type)},
               {decoder.source(1, type), Value::constant(~std::uint64_t{0}, type)});
}

void decode_cnot(Decoder& decoder) {
  decoder.emit_uniform({Opcode::cnot, sized_bits_type(decoder)}, 1);
}

void decode_lop3(Decoder& decoder) {
  const Type type = decoder.type_among({Type::b32});
  const auto table = decoder.literal(4);
  if (!table) decoder.malformed("the truth table must be a constant");
  const auto combine = decoder.accept_one_of({"and", "or"});
  const Value result = decoder.destination(0, type);
  decoder.emit({Opcode::lop3, type, 0, static_cast<std::uint8_t>(*table)}, {result},
               {decoder.source(1, type), decoder.source(2, type), decoder.source(3, type)});
  if (!combine) return;
  const Value is_zero = decoder.compute({Opcode::compare, Type::u32}, Type::pred, {result, {}});
  decoder.emit({*combine == 0 ? Opcode::and_ : Opcode::or_, Type::pred},
               {decoder.second_destination(0)}, {is_zero.negated(), decoder.source(5, Type::pred)});
}

void decode_shift(Decoder& decoder) {
  const bool is_left = decoder.opcode() == "shl";
  const Type type = is_left ? sized_bits_type(decoder) : decoder.type();
  require_integer(decoder, type);
  decoder.emit_as_written({is_left ? Opcode::shl : Opcode::shr, type}, {type, type, Type::u32});
}

void decode_shf(Decoder& decoder) {
  const unsigned left = decoder.require_one_of({"r", "l"});
  const std::uint32_t flags = flag_if(decoder.require_one_of({"clamp", "wrap"}) == 1, wraps);
  decoder.emit_uniform({Opcode::funnel, decoder.type_among({Type::b32}), flags, left}, 3);
}

void decode_prmt(Decoder& decoder) {
  const auto pattern = decoder.accept_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  decoder.emit_uniform(
      {Opcode::prmt, decoder.type_among({Type::b32}), 0, pattern ? *pattern + 1 : 0}, 3);
}

}  // namespace

void register_logic(OpcodeTable& table) {
  table.add("and", decode_bitwise<Opcode::and_>);
  table.add("or", decode_bitwise<Opcode::or_>);
  table.add("xor", decode_bitwise<Opcode::xor_>);
  table.add("not", decode_not);
  table.add("cnot", decode_cnot);
  table.add("lop3", decode_lop3);
  table.add({"shl", "shr"}, decode_shift);
  table.add("shf", decode_shf);
  table.add("prmt", decode_prmt);
}

}  // namespace cujit::sim::ir
