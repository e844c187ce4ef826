// Comparison and selection.

#include <algorithm>

#include "sim/exec/arithmetic/host_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

using ir::Relation;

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

Choice choose_comparison(const ir::Instruction& step) {
  const auto pick = [&]<class T>(T) { return compare_handler<T>(step.as<Relation>()); };
  return {step.type == Type::f64   ? pick(0.0)
          : step.type == Type::f32 ? pick(0.0F)
                                   : by_integer_type(step.type, pick),
          step.has(ir::inverts) ? all_lanes : 0};
}

Choice choose_selection(const ir::Instruction& step) {
  // PTX counts zero as normal.
  constexpr U32 classes[] = {
      zero | subnormal | normal, infinite, ~U32{nan}, nan, zero | normal, subnormal};
  const Type type = step.type;
  const bool is_single = type == Type::f32;
  switch (step.opcode) {
    case Opcode::classify:
      return {is_single ? slow<is_in_class<float>>() : slow<is_in_class<double>>(),
              classes[step.variant]};
    case Opcode::copysign: return is_single ? fast<copy_sign<float>>() : fast<copy_sign<double>>();
    case Opcode::flush: return is_single ? fast<flushed>() : lanewise<flush_half_pair>;
    default: return by_cell(type, []<class C>(C) { return fast<select<C>>(); });
  }
}

}  // namespace

void register_compare(HandlerTable& table) {
  table.add(Opcode::compare, choose_comparison);
  table.add({Opcode::classify, Opcode::copysign, Opcode::flush, Opcode::select}, choose_selection);
  table.add(Opcode::combine, combine);
  table.add(Opcode::pack_answers, fast<pack_answers>());
}

}  // namespace cujit::sim::arithmetic
