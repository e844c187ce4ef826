// mov, cvta and isspacep: copies, packing and unpacking, and addresses.

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/special_registers.hpp"

namespace cujit::sim::ir {
namespace {

/// The type of each of the `count` parts of a `whole`.
Type part_type(const Decoder& decoder, Type whole, std::size_t count) {
  if ((count != 2 && count != 4) || size_of(whole) < count) {
    decoder.malformed("the vector does not divide the type");
  }
  const std::size_t bytes = size_of(whole) / count;
  return bytes == 4 ? Type::b32 : bytes == 2 ? Type::b16 : Type::b8;
}

void emit_pack(Decoder& decoder, Type type, Value whole, const Values& parts) {
  decoder.emit({Opcode::pack, type, 0, 0, part_type(decoder, type, parts.size())}, {whole}, parts);
}

void emit_unpack(Decoder& decoder, Type type, Value whole, const Values& parts) {
  decoder.emit({Opcode::unpack, part_type(decoder, type, parts.size()), 0, 0, type}, parts,
               {whole});
}

/// The elements of an operand that is written `{a, b}` or names a vector, and otherwise 1.
std::size_t element_count(Decoder& decoder, std::size_t index) {
  const ptx::Operand& operand = decoder.operand(index);
  if (operand.kind == ptx::Operand::Kind::vector) return operand.elements.size();
  const ptx::Variable* const variable = decoder.function().register_named(operand.name);
  if (variable != nullptr) return variable->vector;
  return is_special_vector(operand.name) ? 4 : 1;
}

/// Through temporaries, since `{a, b}` may be set from `{b, a}`.
void copy_vector(Decoder& decoder, Type type, std::size_t count) {
  const Values to = decoder.destinations(0, type, count);
  Values from = decoder.sources(1, type, count);
  for (Value& value : from) value = decoder.compute({Opcode::move, type}, type, {value});
  for (std::size_t i = 0; i < count; ++i) decoder.emit({Opcode::move, type}, {to[i]}, {from[i]});
}

/// A 128-bit register is two rows of 64.
void move_128(Decoder& decoder) {
  if (element_count(decoder, 0) != 4 && element_count(decoder, 1) != 4) {
    return copy_vector(decoder, Type::b64, 2);
  }
  const bool packs = element_count(decoder, 1) == 4;
  const auto to = decoder.destinations(0, packs ? Type::b64 : Type::b32, packs ? 2 : 4);
  const auto from = decoder.sources(1, packs ? Type::b32 : Type::b64, packs ? 4 : 2);
  for (std::size_t half = 0; half < 2; ++half) {
    if (packs) {
      emit_pack(decoder, Type::b64, to[half], {from[2 * half], from[2 * half + 1]});
    } else {
      emit_unpack(decoder, Type::b64, from[half], {to[2 * half], to[2 * half + 1]});
    }
  }
}

void decode_mov(Decoder& decoder) {
  const unsigned count = accept_vector(decoder);
  const Type type = decoder.type();
  if (type == Type::b128) return move_128(decoder);
  if (count > 1) {
    // ptxas takes it, but PTX does not say which elements get the value.
    if (element_count(decoder, 1) == 1) decoder.unsupported("a scalar as a vector");
    return copy_vector(decoder, type, count);
  }
  if (is_special_vector(decoder.operand(1).name)) decoder.malformed("it needs .v4, or one element");
  if (const std::size_t parts = element_count(decoder, 1); parts > 1) {
    const Type part = part_type(decoder, type, parts);
    return emit_pack(decoder, type, decoder.destination(0, type), decoder.sources(1, part, parts));
  }
  if (const std::size_t parts = element_count(decoder, 0); parts > 1) {
    const Type part = part_type(decoder, type, parts);
    return emit_unpack(decoder, type, decoder.source(1, type),
                       decoder.destinations(0, part, parts));
  }
  const Value to = decoder.destination(0, type);
  const bool is_register = decoder.function().register_named(decoder.operand(1).name) != nullptr;
  if (is_register || decoder.operand(1).negated ||
      !decoder.function().materialise(decoder.operand(1), type, to)) {
    decoder.emit({Opcode::move, type}, {to}, {decoder.source(1, type)});
  }
}

void decode_cvta(Decoder& decoder) {
  const bool leaves_generic = decoder.accept("to");
  const Space space = accept_space(decoder);
  if (space == Space::generic) decoder.malformed("a state space is missing");
  if (decoder.type() != Type::u64) decoder.unsupported("32-bit generic addresses");
  const Opcode opcode = window_of(space) == 0 ? Opcode::move
                        : leaves_generic      ? Opcode::from_generic
                                              : Opcode::to_generic;
  Values sources{decoder.source(1, Type::u64)};
  if (opcode == Opcode::to_generic) sources.push_back(Value::constant(window_of(space), Type::u64));
  decoder.emit({opcode, Type::u64}, {decoder.destination(0, Type::u64)}, sources);
}

void decode_isspacep(Decoder& decoder) {
  const Scope scope = decoder.accept("shared::cluster") ? Scope::cluster : Scope::block;
  const Space space = scope == Scope::cluster ? Space::shared : accept_space(decoder);
  if (space == Space::generic) decoder.malformed("a state space is missing");
  const Value address =
      decoder.function().wide_source(decoder.operand(1), FunctionBuilder::Extension::by_zero);
  decoder.emit({.opcode = Opcode::in_space,
                .type = Type::u64,
                .access = AccessMode{.space = space, .scope = scope}},
               {decoder.destination(0, Type::pred)}, {address});
}

}  // namespace

void register_move(OpcodeTable& table) {
  table.add("mov", decode_mov);
  table.add("cvta", decode_cvta);
  table.add("isspacep", decode_isspacep);
}

}  // namespace cujit::sim::ir
