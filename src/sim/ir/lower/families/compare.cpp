// Comparison and selection: setp, set, selp, slct and testp.

#include <algorithm>

#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

/// Every comparison is a relation, with its operands swapped or its answer inverted.
struct Comparison {
  std::string_view name;
  Relation relation;
  bool swapped = false;
  bool inverted = false;
};

constexpr Comparison comparisons[] = {
    {"eq", Relation::equal},
    {"ne", Relation::differs},
    {"lt", Relation::less},
    {"le", Relation::at_most},
    {"gt", Relation::less, true},
    {"ge", Relation::at_most, true},
    {"lo", Relation::less},
    {"ls", Relation::at_most},
    {"hi", Relation::less, true},
    {"hs", Relation::at_most, true},
    {"equ", Relation::differs, false, true},
    {"neu", Relation::equal, false, true},
    {"ltu", Relation::at_most, true, true},
    {"leu", Relation::less, true, true},
    {"gtu", Relation::at_most, false, true},
    {"geu", Relation::less, false, true},
    {"num", Relation::ordered},
    {"nan", Relation::ordered, false, true},
};

Comparison accept_comparison(Decoder& decoder, Type type) {
  const auto* found = std::ranges::find_if(
      comparisons, [&](const Comparison& candidate) { return decoder.accept(candidate.name); });
  if (found == std::end(comparisons)) decoder.malformed("expected a comparison, such as .eq");
  if (is_float(type)) return *found;
  if (found->name.size() > 2) decoder.reject(type);
  // Integers are never unordered, so two relations do.
  if (found->relation == Relation::differs) return {{}, Relation::equal, false, true};
  if (found->relation == Relation::at_most) return {{}, Relation::less, !found->swapped, true};
  return *found;
}

/// Reads an operand to compare, with `.ftz` applied if `flush`.
Value comparand(Decoder& decoder, std::size_t index, Type type, bool flush) {
  const Value value = decoder.source(index, type);
  if (!flush) return value;
  if (type != Type::f32 && type != Type::f16 && type != Type::f16x2) decoder.reject(type);
  return decoder.compute({Opcode::flush, type}, type, {value});
}

/// Compares operands 1 and 2 into `first`. `second`, if given, gets the complement, or the answer
/// for the upper elements of a packed type.
void emit_comparison(Decoder& decoder, Type type, Value first, std::optional<Value> second) {
  const Comparison comparison = accept_comparison(decoder, type);
  const bool flush = decoder.accept("ftz");
  const Value a = comparand(decoder, comparison.swapped ? 2 : 1, type, flush);
  const Value b = comparand(decoder, comparison.swapped ? 1 : 2, type, flush);
  if (type == Type::f32x2) decoder.reject(type);
  if (!is_float(type)) require_integer(decoder, type);

  const bool widens = is_float(type) && type != Type::f32 && type != Type::f64;
  const auto emit_element = [&](Value answer, unsigned index) {
    const auto element = [&](Value value) {
      return widens ? widened(decoder, value, type, index) : value;
    };
    decoder.emit({Opcode::compare, widens ? Type::f32 : type, flag_if(comparison.inverted, inverts),
                  variant_of(comparison.relation)},
                 {answer}, {element(a), element(b)});
    return answer;
  };

  const auto how = decoder.accept_one_of({"and", "or", "xor"});
  if (!how && !second) return void(emit_element(first, 0));
  const Value low = emit_element(decoder.temporary(Type::pred), 0);
  const Value high =
      is_packed(type) ? emit_element(decoder.temporary(Type::pred), 1) : low.negated();
  const Value other = how ? decoder.source(3, Type::pred) : always;
  decoder.emit({Opcode::combine, Type::pred, 0, how.value_or(0)},
               {first, second ? *second : decoder.temporary(Type::pred)}, {low, high, other});
}

void decode_setp(Decoder& decoder) {
  const Type type = decoder.type();
  const Value first = decoder.destination(0, Type::pred);
  emit_comparison(decoder, type, first,
                  decoder.is_pair(0) ? std::optional{decoder.second_destination(0)} : std::nullopt);
}

/// What `set` gives for true.
std::uint64_t truth_in(const Decoder& decoder, Type type) {
  if (size_of(type) != 2 && size_of(type) != 4) decoder.reject(type);
  if (!is_float(type)) return ~std::uint64_t{0};
  require_arithmetic_float(decoder, type);
  if (type == Type::f32) return 0x3f80'0000;
  return type == Type::f16 || type == Type::f16x2 ? 0x3c00 : 0x3f80;
}

void decode_set(Decoder& decoder) {
  const Type result = decoder.type();
  const Type type = decoder.type();
  const std::uint64_t truth = truth_in(decoder, result);
  const Value low = decoder.temporary(Type::pred);
  const auto high = is_packed(type) ? std::optional{decoder.temporary(Type::pred)} : std::nullopt;
  emit_comparison(decoder, type, low, high);
  const Value to = decoder.destination(0, result);
  if (high) {
    decoder.emit({Opcode::pack_answers, result, 0, static_cast<std::uint16_t>(truth)}, {to},
                 {low, *high});
  } else {
    decoder.emit({Opcode::select, result}, {to}, {Value::constant(truth, result), {}, low});
  }
}

Type selected_type(Decoder& decoder) {
  const Type type = decoder.type();
  if (size_of(type) < 2 || size_of(type) > 8) decoder.reject(type);
  return type;
}

void decode_selp(Decoder& decoder) {
  const Type type = selected_type(decoder);
  decoder.emit_as_written({Opcode::select, type}, {type, type, type, Type::pred});
}

void decode_slct(Decoder& decoder) {
  const Type type = selected_type(decoder);
  const Type by = decoder.type_among({Type::s32, Type::f32});
  const Value value = comparand(decoder, 3, by, decoder.accept("ftz"));
  const Value first =
      by == Type::f32 ? decoder.compute({Opcode::compare, by, 0, variant_of(Relation::at_most)},
                                        Type::pred, {{}, value})
                      : decoder.compute({Opcode::compare, by, inverts, variant_of(Relation::less)},
                                        Type::pred, {value, {}});
  decoder.emit({Opcode::select, type}, {decoder.destination(0, type)},
               {decoder.source(1, type), decoder.source(2, type), first});
}

void decode_testp(Decoder& decoder) {
  const unsigned test =
      decoder.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = decoder.type_among({Type::f32, Type::f64});
  decoder.emit_as_written({Opcode::classify, type, 0, test}, {Type::pred, type});
}

}  // namespace

void register_compare(OpcodeTable& table) {
  table.add("setp", decode_setp);
  table.add("set", decode_set);
  table.add("selp", decode_selp);
  table.add("slct", decode_slct);
  table.add("testp", decode_testp);
}

}  // namespace cujit::sim::ir
