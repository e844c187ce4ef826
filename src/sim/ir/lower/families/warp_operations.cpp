// shfl, vote, match, redux, elect and activemask.

#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

/// Reads `.sync` and the mask, which is the last of `count` operands.
Value synchronised(Decoder& decoder, std::size_t count) {
  if (!decoder.accept("sync")) decoder.malformed(".sync is missing");
  return decoder.source(count - 1, Type::b32);
}

/// The same for `shfl` and `vote`, whose old forms have neither, and take the lanes that are there.
Value synchronised_or_active(Decoder& decoder, std::size_t count) {
  const bool has_old_forms = decoder.target() < 70 || decoder.function().module().version < 64;
  if (!has_old_forms) return synchronised(decoder, count);
  if (decoder.accept("sync")) return decoder.source(count - 1, Type::b32);
  return decoder.compute({Opcode::active_mask}, Type::b32, {});
}

/// The `d|p` of an instruction.
Values word_and_predicate(Decoder& decoder) {
  return {decoder.destination(0, Type::b32), decoder.second_destination(0)};
}

void decode_shfl(Decoder& decoder) {
  const auto kind = decoder.accept_one_of({"up", "down", "bfly", "idx"});
  if (!kind || decoder.type() != Type::b32) decoder.malformed("it needs a mode and .b32");
  Values sources{synchronised_or_active(decoder, 5)};
  for (std::size_t i = 1; i <= 3; ++i) sources.push_back(decoder.source(i, Type::b32));
  decoder.emit({Opcode::shuffle, Type::b32, 0, *kind}, word_and_predicate(decoder), sources);
}

void decode_vote(Decoder& decoder) {
  const auto kind = decoder.accept_one_of({"all", "any", "uni", "ballot"});
  const Type type = decoder.type();
  if (!kind || type != (static_cast<Vote>(*kind) == Vote::ballot ? Type::b32 : Type::pred)) {
    decoder.malformed("it needs a mode and that mode's type");
  }
  const Values sources{synchronised_or_active(decoder, 3), decoder.source(1, Type::pred)};
  decoder.emit({Opcode::vote, type, 0, *kind}, {decoder.destination(0, type)}, sources);
}

void decode_match(Decoder& decoder) {
  const auto kind = decoder.accept_one_of({"any", "all"});
  const Type type = decoder.type();
  if (!kind || (type != Type::b32 && type != Type::b64)) {
    decoder.malformed("it needs a mode, and .b32 or .b64");
  }
  const Values sources{synchronised(decoder, 3), decoder.source(1, type)};
  decoder.emit({Opcode::match, type, 0, *kind}, word_and_predicate(decoder), sources);
}

void decode_redux(Decoder& decoder) {
  const auto operation = decoder.accept_one_of({"add", "min", "max", "and", "or", "xor"});
  const Type type = decoder.type();
  if (!operation || size_of(type) != 4)
    decoder.malformed("it needs an operation and a 32-bit type");
  Operation reduce{Opcode::reduce, type, 0, *operation};
  if (type == Type::f32) {
    const auto reduction = reduce.as<Reduction>();
    if (reduction != Reduction::min && reduction != Reduction::max) decoder.unsupported();
    reduce.flags =
        flag_if(decoder.accept("abs"), takes_magnitude) | flag_if(decoder.accept("NaN"), keeps_nan);
  }
  const Values sources{synchronised(decoder, 3), decoder.source(1, type)};
  decoder.emit(reduce, {decoder.destination(0, type)}, sources);
}

void decode_elect(Decoder& decoder) {
  const Value members = synchronised(decoder, 2);
  decoder.emit({Opcode::elect}, word_and_predicate(decoder), {members});
}

void decode_activemask(Decoder& decoder) {
  if (decoder.type() != Type::b32) decoder.malformed("its type must be .b32");
  decoder.emit_uniform({Opcode::active_mask}, 0);
}

}  // namespace

void register_warp_operations(OpcodeTable& table) {
  table.add("shfl", decode_shfl);
  table.add("vote", decode_vote);
  table.add("match", decode_match);
  table.add("redux", decode_redux);
  table.add("elect", decode_elect);
  table.add("activemask", decode_activemask);
}

}  // namespace cujit::sim::ir
