// Sends the opcodes that several families share to the right one.

#include "sim/exec/arithmetic/arithmetic.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim {
namespace arithmetic {
namespace {

template <Op op>
void decode_shared(Decoder& decoder) {
  const Type type = decoder.type();
  if (!is_float(type)) return decode_integer(decoder, op, type);
  if (const auto kind = decoder.accept_one_of({"approx", "full"})) {
    return decode_approximate(decoder, op, type, *kind == 1);
  }
  decode_float(decoder, op, type);
}

void decode_fma(Decoder& decoder) { decode_float(decoder, Op::mad, decoder.type()); }

template <Op op>
void decode_with_carry_in(Decoder& decoder) {
  decode_carry(decoder, op, decoder.type(), true);
}

void emit_typed(Decoder& decoder, Handler handler, std::span<const Type> types, U32 mode) {
  std::vector<Slot> operands{decoder.destination(0, types[0])};
  for (std::size_t i = 1; i < types.size(); ++i) operands.push_back(decoder.source(i, types[i]));
  decoder.emit(handler, operands, mode);
}

}  // namespace

void emit_as_written(Decoder& decoder, Handler handler, std::initializer_list<Type> types,
                     U32 mode) {
  emit_typed(decoder, handler, types, mode);
}

void emit_uniform(Decoder& decoder, Handler handler, Type type, unsigned sources, U32 mode) {
  emit_typed(decoder, handler, std::vector<Type>(sources + 1, type), mode);
}

Slot emit_temporary(Decoder& decoder, Handler handler, Slot source, U32 mode) {
  const Slot result = decoder.temporary();
  decoder.emit(handler, {result, source}, mode);
  return result;
}

void reject_type(const Decoder& decoder, Type type) {
  decoder.malformed("unexpected type ." + std::string{name_of(type)});
}

Type type_among(Decoder& decoder, std::initializer_list<Type> allowed) {
  const Type type = decoder.type();
  if (std::ranges::find(allowed, type) == allowed.end()) reject_type(decoder, type);
  return type;
}

unsigned require_one_of(Decoder& decoder, std::initializer_list<std::string_view> choices) {
  if (const auto choice = decoder.accept_one_of(choices)) return *choice;
  std::string message = "expected one of";
  for (const std::string_view choice : choices) message.append(" .").append(choice);
  decoder.malformed(message);
}

}  // namespace arithmetic

void register_arithmetic(OpcodeTable& table) {
  using namespace arithmetic;
  table.add("add", decode_shared<Op::add>);
  table.add("sub", decode_shared<Op::sub>);
  table.add("mul", decode_shared<Op::mul>);
  table.add("mad", decode_shared<Op::mad>);
  table.add("fma", decode_fma);
  table.add("div", decode_shared<Op::div>);
  table.add("rcp", decode_shared<Op::rcp>);
  table.add("sqrt", decode_shared<Op::sqrt>);
  table.add("abs", decode_shared<Op::abs>);
  table.add("neg", decode_shared<Op::neg>);
  table.add("min", decode_shared<Op::min>);
  table.add("max", decode_shared<Op::max>);
  table.add("addc", decode_with_carry_in<Op::add>);
  table.add("subc", decode_with_carry_in<Op::sub>);
  table.add("madc", decode_with_carry_in<Op::mad>);
  register_integer(table);
  register_bits(table);
  register_logic(table);
  register_compare(table);
  register_approximate(table);
  register_convert(table);
  register_video(table);
}

}  // namespace cujit::sim
