// cvt to and from integers.

#include "sim/exec/arithmetic/convert.hpp"

#include "sim/exec/arithmetic/host_float.hpp"
#include "sim/exec/arithmetic/soft_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

enum : U32 { bits_mask = 0xff, signed_result = 0x100 };

U32 range_of(unsigned bits, bool is_signed) { return bits | (is_signed ? signed_result : 0U); }

/// The mode is from `range_of`.
template <class Result, class From>
Result clamp(From value, Mode mode) {
  return static_cast<Result>(
      saturate(value, mode.bits & bits_mask, (mode.bits & signed_result) != 0));
}

U32 pack_clamped(S32 a, S32 b, U32 rest, Mode mode) {
  const unsigned bits = mode.bits & bits_mask;
  const auto element = [=](S32 value) { return clamp<U64>(value, mode) & low_bits<U64>(bits); };
  return static_cast<U32>((U64{rest} << bits | element(a)) << bits | element(b));
}

template <class To, class From>
Cell<To> truncate(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr auto low = static_cast<From>(Limits::min());
  constexpr auto past_high = static_cast<From>(U128{Limits::max()} + 1);
  // A NaN gives the top bit where either type has 64 bits, and otherwise zero.
  constexpr auto for_nan =
      static_cast<To>(U64{sizeof(To) == 8 || sizeof(From) == 8} << (width<To> - 1));
  const From raised = value > low ? value : low;
  const Cell<To> in_range = to_cell(static_cast<To>(raised < past_high ? raised : 0));
  const Cell<To> clamped = value >= past_high ? to_cell(Limits::max()) : in_range;
  return std::isnan(value) ? to_cell(for_nan) : clamped;
}

template <class Result, class From>
Result soft_from_integer(From value, Mode bits) {
  const FloatMode mode = FloatMode::of(bits);
  const bool negative = std::cmp_less(value, 0);
  const Real exact{.negative = negative,
                   .significand = negative ? 0 - to_cell(value) : to_cell(value)};
  return static_cast<Result>(
      mode.clamp(encode(format_of(mode.format), exact, mode.rounding, false)));
}

template <class Pick>
Handler by_any_integer(Type type, Pick pick) {
  if (type == Type::u8) return pick(U8{});
  return type == Type::s8 ? pick(S8{}) : by_integer_type(type, pick);
}

/// `pick(result cell, U64 or S64)`, for a source that is extended to 64 bits.
template <class Pick>
Handler from_extended(const ir::Instruction& step, Pick pick) {
  return by_cell(step.type, [&](auto cell) {
    return is_signed(step.from) ? pick(cell, S64{}) : pick(cell, U64{});
  });
}

Choice choose_integer_to_integer(const ir::Instruction& step) {
  if (step.has(ir::saturates)) {
    return {
        from_extended(step, []<class C, class From>(C, From) { return slow<clamp<C, From>>(); }),
        range_of(8 * size_of(step.type), is_signed(step.type))};
  }
  return by_any_integer(step.from, [&]<class From>(From) {
    return by_cell(step.type, []<class To>(To) { return fast<cast<To, From>>(); });
  });
}

Choice choose_integer_to_float(const ir::Instruction& step) {
  if (size_of(step.type) == 2 || step.rounding != Rounding::nearest || step.flags != 0) {
    return {from_extended(step, []<class C, class From>(
                                    C, From) { return slow<soft_from_integer<C, From>>(); }),
            FloatMode::of(step).bits()};
  }
  return by_any_integer(step.from, [&]<class From>(From) {
    return step.type == Type::f32 ? fast<cast<float, From>>() : fast<cast<double, From>>();
  });
}

Choice choose_conversion(const ir::Instruction& step) {
  if (is_float(step.type))
    return is_float(step.from) ? choose_float_to_float(step) : choose_integer_to_float(step);
  if (!is_float(step.from)) return choose_integer_to_integer(step);
  return by_any_integer(step.type, [&]<class To>(To) {
    return step.from == Type::f64 ? fast<truncate<To, double>>() : fast<truncate<To, float>>();
  });
}

Choice choose_pack_clamped(const ir::Instruction& step) {
  return {slow<pack_clamped>(), range_of(2U << (step.variant / 2), step.variant % 2 == 1)};
}

}  // namespace

void register_convert(HandlerTable& table) {
  table.add(Opcode::convert, choose_conversion);
  table.add(Opcode::pack_clamped, choose_pack_clamped);
  table.add(Opcode::round, choose_round);
  table.add(Opcode::widen, choose_widen);
}

}  // namespace cujit::sim::arithmetic
