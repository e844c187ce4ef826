// Comparison and selection: setp, set, selp, slct, testp and copysign.

#include <algorithm>

#include "sim/exec/arithmetic/host_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

enum class Relation : U8 { equal, less, at_most, differs, ordered };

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

template <Relation relation, class T>
bool holds(T a, T b) {
  if constexpr (relation == Relation::equal) return a == b;
  if constexpr (relation == Relation::less) return a < b;
  if constexpr (relation == Relation::at_most) return a <= b;
  if constexpr (relation == Relation::differs) return (a < b) != (b < a);
  return (a <= b) != (b < a);
}

/// The mode is the lanes to invert.
template <Relation relation, class T>
void compare(Lanes& lanes, const Instruction& instruction) {
  const Source<T> a{lanes, instruction.operands[1]};
  const Source<T> b{lanes, instruction.operands[2]};
  const LaneMask result =
      lanes_where([=](unsigned lane) { return holds<relation>(a[lane], b[lane]); });
  lanes.set_predicate(instruction.operands[0], result ^ instruction.mode);
}

template <class T>
Handler compare_handler(Relation relation) {
  if (relation == Relation::equal) return vectorized<compare<Relation::equal, T>>();
  if constexpr (std::is_floating_point_v<T>) {
    if (relation == Relation::at_most) return vectorized<compare<Relation::at_most, T>>();
    if (relation == Relation::differs) return vectorized<compare<Relation::differs, T>>();
    if (relation == Relation::ordered) return vectorized<compare<Relation::ordered, T>>();
  }
  return vectorized<compare<Relation::less, T>>();
}

enum Combine : U32 { with_and, with_or, with_xor };

/// Sets two predicates from two answers and a third predicate. The mode is a `Combine`.
void combine(Lanes& lanes, const Instruction& instruction) {
  const Slot* const operands = instruction.operands;
  const LaneMask other = lanes.predicate(operands[4]);
  for (unsigned i = 0; i < 2; ++i) {
    const LaneMask answer = lanes.predicate(operands[2 + i]);
    lanes.set_predicate(operands[i], instruction.mode == with_and  ? answer & other
                                     : instruction.mode == with_or ? answer | other
                                                                   : answer ^ other);
  }
}

template <class C>
C select(C a, C b, bool first) {
  return first ? a : b;
}

/// The mode is what true looks like in each half.
U32 pack_answers(bool low, bool high, Mode mode) {
  return (low ? mode.bits : 0) | (high ? mode.bits << 16U : 0);
}

U32 flush_half_pair(U32 pair) {
  constexpr const Format& half = format_of(FormatId::f16);
  return static_cast<U32>(half.flushed(pair & 0xffffU) | half.flushed(pair >> 16U) << 16U);
}

template <class T>
T copy_sign(T from, T to) {
  return std::copysign(to, from);
}

enum : U32 { zero = 1, subnormal = 2, normal = 4, infinite = 8, nan = 16 };

/// The mode is the classes that pass.
template <class T>
bool is_in_class(T value, Mode mode) {
  switch (std::fpclassify(value)) {
    case FP_ZERO: return (mode.bits & zero) != 0;
    case FP_SUBNORMAL: return (mode.bits & subnormal) != 0;
    case FP_NORMAL: return (mode.bits & normal) != 0;
    case FP_INFINITE: return (mode.bits & infinite) != 0;
    default: return (mode.bits & nan) != 0;
  }
}

Handler select_handler(const Decoder& decoder, Type type) {
  if (size_of(type) < 2 || size_of(type) > 8) reject_type(decoder, type);
  return by_cell(type, []<class C>(C) { return fast<select<C>>(); });
}

Comparison accept_comparison(Decoder& decoder, Type type) {
  const auto* found = std::ranges::find_if(
      comparisons, [&](const Comparison& candidate) { return decoder.accept(candidate.name); });
  if (found == std::end(comparisons)) decoder.malformed("expected a comparison, such as .eq");
  if (is_float(type)) return *found;
  if (found->name.size() > 2) reject_type(decoder, type);
  // Integers are never unordered, so two relations do.
  if (found->relation == Relation::differs) return {{}, Relation::equal, false, true};
  if (found->relation == Relation::at_most) return {{}, Relation::less, !found->swapped, true};
  return *found;
}

/// Reads an operand to compare, with `.ftz` applied if `flush`.
Slot comparand(Decoder& decoder, std::size_t index, Type type, bool flush) {
  const Slot slot = decoder.source(index, type);
  if (!flush) return slot;
  if (type == Type::f32) return emit_temporary(decoder, fast<flushed>(), slot);
  if (type != Type::f16 && type != Type::f16x2) reject_type(decoder, type);
  return emit_temporary(decoder, lanewise<flush_half_pair>, slot);
}

/// Compares operands 1 and 2 into `first`. `second`, if given, gets the complement, or the answer
/// for the upper elements of a packed type.
void emit_comparison(Decoder& decoder, Type type, Slot first, std::optional<Slot> second) {
  const Comparison comparison = accept_comparison(decoder, type);
  const bool flush = decoder.accept("ftz");
  const Slot a = comparand(decoder, comparison.swapped ? 2 : 1, type, flush);
  const Slot b = comparand(decoder, comparison.swapped ? 1 : 2, type, flush);
  if (type == Type::f32x2) reject_type(decoder, type);

  const auto pick = [&]<class T>(T) { return compare_handler<T>(comparison.relation); };
  const Handler handler = type == Type::f64 ? pick(0.0)
                          : is_float(type)  ? pick(0.0F)
                                            : by_integer_type(decoder, type, pick);
  const auto emit_element = [&](Slot answer, unsigned index) {
    const auto element = [&](Slot slot) {
      if (!is_float(type) || type == Type::f32 || type == Type::f64) return slot;
      return emit_widened(decoder, slot, element_format(decoder, type), index);
    };
    decoder.emit(handler, {answer, element(a), element(b)}, comparison.inverted ? all_lanes : 0);
    return answer;
  };

  const auto how = decoder.accept_one_of({"and", "or", "xor"});
  if (!how && !second) {
    emit_element(first, 0);
    return;
  }
  const Slot low = emit_element(decoder.temporary(), 0);
  const Slot high = is_packed(type) ? emit_element(decoder.temporary(), 1) : low.negated();
  const Slot other = how ? decoder.source(3, Type::pred) : decoder.constant(1, Type::pred);
  decoder.emit(combine, {first, second ? *second : decoder.temporary(), low, high, other},
               how.value_or(with_and));
}

void decode_setp(Decoder& decoder) {
  const Type type = decoder.type();
  const Slot first = decoder.destination(0, Type::pred);
  emit_comparison(decoder, type, first,
                  decoder.is_pair(0) ? std::optional{decoder.second_destination(0)} : std::nullopt);
}

void decode_set(Decoder& decoder) {
  const Type result = decoder.type();
  const Type type = decoder.type();
  if (size_of(result) != 2 && size_of(result) != 4) reject_type(decoder, result);
  const U64 truth = is_float(result) ? format_of(element_format(decoder, result)).one() : ~U64{0};
  const Slot low = decoder.temporary();
  const auto high = is_packed(type) ? std::optional{decoder.temporary()} : std::nullopt;
  emit_comparison(decoder, type, low, high);
  const Slot destination = decoder.destination(0, result);
  if (high) {
    decoder.emit(fast<pack_answers>(), {destination, low, *high}, static_cast<U16>(truth));
  } else {
    decoder.emit(select_handler(decoder, result),
                 {destination, decoder.constant(truth, result), decoder.constant(0, result), low});
  }
}

void decode_selp(Decoder& decoder) {
  const Type type = decoder.type();
  emit_as_written(decoder, select_handler(decoder, type), {type, type, type, Type::pred});
}

void decode_slct(Decoder& decoder) {
  const Type type = decoder.type();
  const Type by = type_among(decoder, {Type::s32, Type::f32});
  const Slot value = comparand(decoder, 3, by, decoder.accept("ftz"));
  const Slot origin = decoder.constant(0, by);
  const Slot first = decoder.temporary();
  if (by == Type::f32) {
    decoder.emit(compare_handler<float>(Relation::at_most), {first, origin, value});
  } else {
    decoder.emit(compare_handler<S32>(Relation::less), {first, value, origin}, all_lanes);
  }
  decoder.emit(
      select_handler(decoder, type),
      {decoder.destination(0, type), decoder.source(1, type), decoder.source(2, type), first});
}

void decode_testp(Decoder& decoder) {
  // PTX counts zero as normal.
  constexpr U32 classes[] = {
      zero | subnormal | normal, infinite, ~U32{nan}, nan, zero | normal, subnormal};
  const unsigned test = require_one_of(
      decoder, {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = type_among(decoder, {Type::f32, Type::f64});
  emit_as_written(decoder,
                  type == Type::f32 ? slow<is_in_class<float>>() : slow<is_in_class<double>>(),
                  {Type::pred, type}, classes[test]);
}

void decode_copysign(Decoder& decoder) {
  const Type type = type_among(decoder, {Type::f32, Type::f64});
  emit_uniform(decoder, type == Type::f32 ? fast<copy_sign<float>>() : fast<copy_sign<double>>(),
               type, 2);
}

}  // namespace

void register_compare(OpcodeTable& table) {
  table.add("setp", decode_setp);
  table.add("set", decode_set);
  table.add("selp", decode_selp);
  table.add("slct", decode_slct);
  table.add("testp", decode_testp);
  table.add("copysign", decode_copysign);
}

}  // namespace cujit::sim::arithmetic
