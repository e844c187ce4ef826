#include "sim/native/plan/shape.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "sim/exec/run/grid.hpp"
#include "sim/ir/special_registers.hpp"

namespace cujit::sim::native {
namespace {

using ir::Opcode;
using std::int64_t;
using std::uint64_t;

constexpr Shape varying{Shape::varying};
/// An index with lanes further apart is more likely a hash, and would often overflow.
constexpr int64_t widest_pattern = 1 << 24;

constexpr uint64_t low_mask(unsigned bits) {
  return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

template <class Compute>
LanePattern pattern_of(Compute&& compute) {
  LanePattern pattern;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    pattern[lane] = static_cast<int64_t>(compute(lane));
  return pattern;
}

uint64_t offset_at(const Shape& shape, unsigned lane) {
  return static_cast<uint64_t>(shape.offsets[lane]);
}

/// The shape with these values in its lanes' lowest `known_bits` bits.
template <class Compute>
Shape from_lanes(unsigned known_bits, Compute&& compute) {
  Shape shape = Shape::uniform(known_bits, compute(0U));
  shape.offsets = pattern_of([&](unsigned lane) { return compute(lane) - compute(0U); });
  return shape;
}

Shape sum(const Shape& a, const Shape& b, bool subtracts = false) {
  if (a.kind == Shape::indexed && b.is_uniform()) return a;
  if (b.kind == Shape::indexed && a.is_uniform() && !subtracts) return b;
  if (a.kind != Shape::linear || b.kind != Shape::linear ||
      (a.has_steps() && b.has_steps() && a.steps != b.steps)) {
    return varying;
  }
  Shape shape = from_lanes(std::min(a.known_bits, b.known_bits), [&](unsigned lane) {
    const uint64_t term = b.known + offset_at(b, lane);
    return a.known + offset_at(a, lane) + (subtracts ? 0 - term : term);
  });
  shape.steps = a.has_steps() ? a.steps : b.steps;
  return shape;
}

unsigned known_zeros(const Shape& shape) {
  return std::min(shape.known_bits, static_cast<unsigned>(std::countr_zero(shape.known)));
}

template <class Operator>
Shape bitwise(const Shape& a, const Shape& b, Operator apply) {
  const unsigned bits = std::min(a.known_bits, b.known_bits);
  if (!a.differs_within(bits) || !b.differs_within(bits)) return varying;
  const bool clears_rest =
      std::is_same_v<Operator, std::bit_and<>> && b.constant() && *b.constant() <= low_mask(bits);
  return from_lanes(clears_rest ? 64 : bits, [&](unsigned lane) {
    return apply(a.known + offset_at(a, lane), b.known + offset_at(b, lane)) & low_mask(bits);
  });
}

Shape shifted_right(const Shape& a, uint64_t count) {
  // Short of the sign bit.
  const unsigned bits = std::min(a.known_bits, 31U);
  if (count >= 32 || !a.differs_within(bits)) return varying;
  const bool is_constant = a.known_bits == 64 && a.known <= low_mask(31);
  return from_lanes(
      is_constant ? 64 : bits - std::min(bits, static_cast<unsigned>(count)),
      [&](unsigned lane) { return ((a.known & low_mask(bits)) + offset_at(a, lane)) >> count; });
}

Shape special_shape(const ir::Instruction& step, const Dim3& block) {
  const auto axis = static_cast<unsigned>(step.offset);
  switch (step.as<ir::Special>()) {
    case ir::Special::thread_id:
      return step.type == Type::pred ? varying : thread_shape(block, axis);
    case ir::Special::block_size:
      return Shape::uniform(step.type == Type::pred ? 0 : 64,
                            std::array{block.x, block.y, block.z}[axis]);
    default:
      if (ir::special_registers[step.variant].varies != ir::SpecialRegister::lane)
        return Shape::uniform();
      if (step.type == Type::pred) return varying;
      return from_lanes(
          64, [&](unsigned lane) -> uint64_t { return ir::of_lane(step.as<ir::Special>(), lane); });
  }
}

/// Of integer arithmetic on whole cells.
Shape integer_shape(const ir::Instruction& step, std::span<const Shape> in, bool makes_address) {
  const auto widen = [&](const Shape& shape) {
    return size_of(step.from) == 4 ? extended(shape, step.from, makes_address) : varying;
  };
  const uint64_t count = in.back().constant().value_or(UINT64_MAX);
  switch (step.opcode) {
    case Opcode::add: return sum(in[0], in[1]);
    case Opcode::sub: return sum(in[0], in[1], true);
    case Opcode::neg: return sum(Shape::uniform(64), in[0], true);
    case Opcode::mul: return product(in[0], in[1]);
    case Opcode::mad: return sum(product(in[0], in[1]), in[2]);
    case Opcode::mul_wide: return product(widen(in[0]), widen(in[1]));
    case Opcode::shl:
      return count < 32 ? product(in[0], Shape::uniform(64, uint64_t{1} << count)) : varying;
    case Opcode::shr: return size_of(step.type) >= 4 ? shifted_right(in[0], count) : varying;
    case Opcode::and_: return bitwise(in[0], in[1], std::bit_and{});
    case Opcode::or_: return bitwise(in[0], in[1], std::bit_or{});
    case Opcode::xor_: return bitwise(in[0], in[1], std::bit_xor{});
    case Opcode::convert:
      if (size_of(step.type) > size_of(step.from)) return widen(in[0]);
      return size_of(step.from) >= 4 && (in[0].kind == Shape::linear || size_of(step.type) == 8)
                 ? in[0]
                 : varying;
    default: return varying;
  }
}

bool is_plain_integer(const ir::Instruction& step) {
  const auto is_integer = [](Type type) { return type != Type::pred && type <= Type::s64; };
  return is_integer(step.type) && is_integer(step.from) && step.flags == 0;
}

/// Whether a load from one address gives every lane the same, which local memory does not.
bool loads_alike(const ir::Instruction& step, const ir::Function& function) {
  if (step.access.space != Space::generic) return step.access.space != Space::local;
  return function.is_kernel && function.frame_bytes == 0 && function.callees.empty() &&
         !function.calls_indirectly &&
         std::ranges::none_of(function.blocks, [](const ir::Block& block) {
           return std::ranges::count(block.code, Opcode::alloca_, &ir::Instruction::opcode) != 0;
         });
}

Shape exact_shape(const ir::Instruction& step, std::span<const Shape> in, const Setting& setting) {
  const auto uniform_if = [](bool holds) { return holds ? Shape::uniform() : varying; };
  switch (step.opcode) {
    case Opcode::move: return in[0];
    case Opcode::select: return in[2].is_uniform() ? either(in[0], in[1]) : varying;
    case Opcode::special: return special_shape(step, setting.specialisation.block);
    case Opcode::address_of: {
      const auto zeros = std::countr_zero(setting.program.symbols[step.symbol].alignment);
      return Shape::uniform(step.symbol == 0 ? 64 : std::min(static_cast<unsigned>(zeros), 4U),
                            static_cast<uint64_t>(step.offset));
    }
    case Opcode::frame_address:
      return setting.function.is_kernel ? Shape::uniform(64, static_cast<uint64_t>(step.offset))
                                        : varying;
    case Opcode::load: return uniform_if(in[0].is_uniform() && loads_alike(step, setting.function));
    case Opcode::active_mask: return Shape::uniform();
    case Opcode::vote: return uniform_if(in[0].is_uniform());
    case Opcode::shuffle:
      return uniform_if(step.as<ir::Shuffle>() == ir::Shuffle::index && in[2].is_uniform() &&
                        in[3].constant() == 31U);
    default: break;
  }
  if (step.role() != ir::Role::computes) return varying;
  const Shape shape = is_plain_integer(step) && !in.empty()
                          ? integer_shape(step, in, setting.makes_address)
                          : varying;
  return shape.kind == Shape::linear                   ? shape
         : std::ranges::all_of(in, &Shape::is_uniform) ? Shape::uniform()
                                                       : shape;
}

}  // namespace

Shape Shape::uniform(unsigned known_bits, uint64_t known) {
  return {.kind = linear, .known_bits = known_bits, .known = known & low_mask(known_bits)};
}

bool Shape::differs_within(unsigned bits) const {
  return kind == linear && !has_steps() && std::ranges::all_of(offsets, [&](int64_t offset) {
           const uint64_t low = (known & low_mask(bits)) + static_cast<uint64_t>(offset);
           return bits <= known_bits && low <= low_mask(bits);
         });
}

Shape either(const Shape& a, const Shape& b) {
  if (a.kind == Shape::unset || a == b) return b;
  if (b.kind == Shape::unset) return a;
  if (a.kind != Shape::linear || b.kind != Shape::linear || a.offsets != b.offsets ||
      a.steps != b.steps)
    return varying;
  Shape shape = a;
  shape.known_bits = std::min(
      {a.known_bits, b.known_bits, static_cast<unsigned>(std::countr_zero(a.known ^ b.known))});
  shape.known &= low_mask(shape.known_bits);
  return shape;
}

Shape thread_shape(const Dim3& block, unsigned axis) {
  const auto along = [&](uint64_t thread) -> uint64_t {
    const Dim3 position = position_in(block, thread);
    return std::array{position.x, position.y, position.z}[axis];
  };
  const uint64_t threads = block.volume();
  const Shape first =
      from_lanes(64, [&](unsigned lane) { return lane < threads ? along(lane) : 0; });
  Shape shape = first;
  for (uint64_t start = warp_size; start < threads; start += warp_size) {
    shape = either(shape, from_lanes(64, [&](unsigned lane) {
                     return start + lane < threads ? along(start + lane)
                                                   : along(start) + offset_at(first, lane);
                   }));
  }
  return shape;
}

Shape extended(const Shape& value, Type type, bool makes_address) {
  if (value.kind != Shape::linear) {
    return makes_address ? Shape{.kind = Shape::indexed, .scale = 1, .is_signed = is_signed(type)}
                         : varying;
  }
  Shape shape = value;
  if (value.known_bits == 64 && is_signed(type))
    shape.known = static_cast<uint64_t>(static_cast<std::int32_t>(value.known));
  if (value.differs_within(std::min(value.known_bits, 31U))) return shape;
  const auto is_near = [](int64_t offset) { return std::abs(offset) < widest_pattern; };
  if (!makes_address || !std::ranges::all_of(value.offsets, is_near) ||
      !std::ranges::all_of(value.steps, is_near)) {
    return extended(varying, type, makes_address);
  }
  // The code tests that no lane overflows, and takes an unsigned index for a signed one.
  shape.known_bits = std::min(value.known_bits, 31U);
  shape.known &= low_mask(shape.known_bits);
  return shape;
}

Shape product(const Shape& a, const Shape& b) {
  if (!b.constant() && (a.constant() || !b.is_uniform()))
    return a.is_uniform() ? product(b, a) : varying;
  const auto factor = b.constant();
  if (a.kind == Shape::indexed && factor && *factor - 1 < widest_pattern &&
      a.scale < widest_pattern) {
    Shape shape = a;
    shape.scale *= static_cast<int64_t>(*factor);
    return shape;
  }
  if (a.kind != Shape::linear) return varying;
  if (factor) {
    Shape shape = from_lanes(std::min(a.known_bits + known_zeros(b), 64U), [&](unsigned lane) {
      return (a.known + offset_at(a, lane)) * *factor;
    });
    shape.steps = a.steps;
    return shape;
  }
  if (a.has_steps() && a.offsets != LanePattern{}) return varying;
  Shape shape = Shape::uniform(std::min(known_zeros(a) + known_zeros(b), 64U));
  shape.steps = a.has_steps() ? a.steps : a.offsets;
  return shape;
}

Shape shape_of_result(const ir::Instruction& step, std::span<const Shape> sources,
                      const Setting& setting) {
  Shape shape = exact_shape(step, sources, setting);
  if (step.results()[0].width == ir::Width::wide || shape.kind != Shape::linear) return shape;
  if (step.results()[0].width == ir::Width::predicate) return Shape::uniform();
  for (int64_t& offset : shape.offsets) offset = static_cast<std::int32_t>(offset);
  for (int64_t& factor : shape.steps) factor = static_cast<std::int32_t>(factor);
  shape.known &= low_mask(32);
  if (shape.known_bits >= 32) shape.known_bits = 64;
  return shape;
}

}  // namespace cujit::sim::native
