// Counting, finding, extracting and inserting bits.

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

Type bits_type(Decoder& decoder) { return decoder.type_among({Type::b32, Type::b64}); }

Type word_type(Decoder& decoder) {
  return decoder.type_among({Type::u32, Type::s32, Type::u64, Type::s64});
}

template <Opcode Code>
void decode_count(Decoder& decoder) {
  const Type type = bits_type(decoder);
  decoder.emit_as_written({Code, type}, {Type::u32, type});
}

void decode_brev(Decoder& decoder) { decoder.emit_uniform({Opcode::brev, bits_type(decoder)}, 1); }

void decode_bfind(Decoder& decoder) {
  const Type type = word_type(decoder);
  decoder.emit_as_written({Opcode::bfind, type, 0, decoder.accept("shiftamt") ? 1U : 0U},
                          {Type::u32, type});
}

void decode_fns(Decoder& decoder) {
  decoder.emit_uniform({Opcode::fns, decoder.type_among({Type::b32})}, 3);
}

void decode_bfe(Decoder& decoder) {
  const Type type = word_type(decoder);
  decoder.emit_as_written({Opcode::bfe, type}, {type, type, Type::u32, Type::u32});
}

void decode_bfi(Decoder& decoder) {
  const Type type = bits_type(decoder);
  decoder.emit_as_written({Opcode::bfi, type}, {type, type, type, Type::u32, Type::u32});
}

template <Opcode Code, Type... Allowed>
void decode_with_limit(Decoder& decoder) {
  const Type type = decoder.type_among({Allowed...});
  decoder.emit_uniform({Code, type, flag_if(decoder.require_one_of({"clamp", "wrap"}) == 1, wraps)},
                       2);
}

}  // namespace

void register_bits(OpcodeTable& table) {
  table.add("popc", decode_count<Opcode::popc>);
  table.add("clz", decode_count<Opcode::clz>);
  table.add("brev", decode_brev);
  table.add("bfind", decode_bfind);
  table.add("fns", decode_fns);
  table.add("bfe", decode_bfe);
  table.add("bfi", decode_bfi);
  table.add("szext", decode_with_limit<Opcode::szext, Type::u32, Type::s32>);
  table.add("bmsk", decode_with_limit<Opcode::bmsk, Type::b32>);
}

}  // namespace cujit::sim::ir
