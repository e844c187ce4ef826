// f32 sums and products that round toward zero or an infinity. libdevice's exp, log and pow use
// them, so they are computed in the host's doubles rather than by soft_float.

#include "sim/exec/arithmetic/host_float.hpp"

namespace cujit::sim::arithmetic {
namespace {

/// The rounding, in a form that needs no branch.
struct Direction {
  U32 up;
  U32 down;
};

float round_toward(double value, Direction direction) {
  const auto nearest = static_cast<float>(value);
  const double excess = std::abs(double{nearest}) - std::abs(value);
  const U32 negative = to_cell(nearest) >> 31U;
  const U32 outward = (negative & direction.down) | (~negative & direction.up);
  return from_bits<float>(to_cell(nearest) + (excess < 0 ? outward : 0) -
                          (excess > 0 ? 1 - outward : 0));
}

double directed_sum(double a, double b, Direction direction) {
  const double sum = sum_to_odd(a, b);
  // Rounding down makes a zero negative unless both terms are positive.
  const U64 sign = (to_cell(a) | to_cell(b)) & U64{direction.down} << 63U;
  return from_bits<double>(to_cell(sum) | (sum == 0 ? sign : 0));
}

template <Op op>
double exact(double a, double b, double c, Direction direction) {
  if constexpr (op == Op::add) return directed_sum(a, b, direction);
  if constexpr (op == Op::sub) return directed_sum(a, -b, direction);
  if constexpr (op == Op::mul) return a * b;
  return directed_sum(a * b, c, direction);
}

template <Op op, bool Flush>
float directed_result(float a, float b, float c, Direction direction) {
  if constexpr (Flush) {
    const double value = exact<op>(flushed(a), flushed(b), flushed(c), direction);
    return with_gpu_nan(
        flush_result(round_toward(value, direction), round_toward(2 * value, direction)));
  }
  return with_gpu_nan(round_toward(exact<op>(a, b, c, direction), direction));
}

template <Op op, bool Flush>
void run_directed(Lanes& lanes, const Instruction& instruction) {
  const Rounding rounding = FloatMode::of(Mode{instruction.mode}).rounding;
  const Direction direction{rounding == Rounding::up, rounding == Rounding::down};
  const Source<float> a{lanes, instruction.operands[1]};
  const Source<float> b{lanes, instruction.operands[2]};
  const Source<float> c{lanes, instruction.operands[3]};
  write_row(lanes, instruction.operands[0], [=](unsigned lane) {
    return directed_result<op, Flush>(a[lane], b[lane], c[lane], direction);
  });
}

template <Op op>
Handler directed_for(bool flush) {
  return flush ? vectorized<run_directed<op, true>>() : vectorized<run_directed<op, false>>();
}

}  // namespace

Handler directed_handler(FloatMode mode) {
  switch (mode.op) {
    case Op::add: return directed_for<Op::add>(mode.flush);
    case Op::sub: return directed_for<Op::sub>(mode.flush);
    case Op::mul: return directed_for<Op::mul>(mode.flush);
    case Op::mad: return directed_for<Op::mad>(mode.flush);
    default: return nullptr;
  }
}

}  // namespace cujit::sim::arithmetic
