#include "sim/native/plan/ranges.hpp"

#include <algorithm>
#include <optional>

#include "sim/ir/special_registers.hpp"
#include "sim/native/plan/shape.hpp"

namespace cujit::sim::native {
namespace {

/// The address of `symbol`, plus a multiple of `unit` from `low` to `high`.
struct Interval {
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t unit = 1;
  std::uint32_t symbol = 0;
};
using Range = std::optional<Interval>;

constexpr std::int64_t largest_bound = 1 << 30;

Range bounded(const Interval& interval) {
  if (interval.low < -largest_bound || interval.high > largest_bound) return std::nullopt;
  return Interval{interval.low, interval.high, std::min(interval.unit, largest_bound),
                  interval.symbol};
}

Range exactly(std::int64_t value, std::uint32_t symbol = 0) {
  if (value < -largest_bound) return std::nullopt;
  return bounded({value, value, value == 0 ? largest_bound : value & -value, symbol});
}

bool is_natural(const Range& range) { return range && range->symbol == 0 && range->low >= 0; }

Range plus(const Range& a, const Range& b) {
  if (!a || !b || (a->symbol != 0 && b->symbol != 0)) return std::nullopt;
  return bounded(
      {a->low + b->low, a->high + b->high, std::min(a->unit, b->unit), a->symbol | b->symbol});
}

Range times(const Range& a, const Range& b) {
  if (!is_natural(a) || !is_natural(b)) return std::nullopt;
  return bounded({a->low * b->low, a->high * b->high, a->unit * b->unit});
}

class RangeFinder {
 public:
  RangeFinder(const Flow& flow, const NativeRequest& request)
      : request_{request}, ranges_(flow.function.registers.size()) {
    // A register that is set once, before any use, has one range everywhere.
    std::vector<unsigned> sets(ranges_.size());
    flow.segments[0].live.for_each([&](std::uint32_t index) { ++sets[index]; });
    for (const Instruction& instruction : flow.routine.code) {
      for (const ir::Value& result : instruction.ir->results()) ++sets[result.index()];
    }
    for (const Instruction& instruction : flow.routine.code) {
      const ir::Instruction& step = *instruction.ir;
      for (const ir::Value& result : step.results()) {
        if (sets[result.index()] == 1 && !flow.function.registers[result.index()].is_pinned) {
          ranges_[result.index()] = of_result(step);
        }
      }
    }
  }

  [[nodiscard]] bool is_safe(const ir::Instruction& step) const {
    if ((step.opcode != Opcode::load && step.opcode != Opcode::store) ||
        step.access.space != Space::shared)
      return false;
    const Range address = plus(of(step.sources()[0]), exactly(step.offset, step.symbol));
    if (!address) return false;
    const ir::Symbol& symbol = request_.program.symbols[address->symbol];
    const std::uint64_t size =
        symbol.is_dynamic ? request_.specialisation.dynamic_shared_bytes : symbol.size;
    return symbol.space == Space::shared && symbol.alignment >= step.access.size &&
           address->unit >= step.access.size && address->low >= 0 &&
           static_cast<std::uint64_t>(address->high) + step.access.size <= size;
  }

 private:
  [[nodiscard]] Range of(const ir::Value& value) const {
    if (value.is_register) return ranges_[value.index()];
    return exactly(value.width == ir::Width::wide ? static_cast<std::int64_t>(value.bits)
                                                  : static_cast<std::int32_t>(value.bits));
  }

  [[nodiscard]] Range of_special(const ir::Instruction& step) const {
    const Dim3& block = request_.specialisation.block;
    const auto size = [&] {
      return std::array{block.x, block.y, block.z}[static_cast<std::size_t>(step.offset)];
    };
    switch (step.as<ir::Special>()) {
      case ir::Special::lane: return Interval{0, warp_size - 1};
      case ir::Special::block_size: return exactly(size());
      // The lanes that a last warp lacks continue its pattern.
      case ir::Special::thread_id:
        return Interval{0, size() - 1 + (block.volume() % warp_size != 0 ? warp_size : 0)};
      default: return std::nullopt;
    }
  }

  [[nodiscard]] Range of_result(const ir::Instruction& step) const {
    if (step.opcode == Opcode::special) return of_special(step);
    if (step.opcode == Opcode::address_of) return exactly(step.offset, step.symbol);
    if (step.opcode == Opcode::load && step.type == Type::u8) return Interval{0, 255};
    const std::span sources = step.sources();
    if (sources.empty() || step.flags != 0 || step.type > Type::s64 || step.from > Type::s64)
      return std::nullopt;
    const Range a = of(sources[0]);
    const Range b = sources.size() > 1 ? of(sources[1]) : std::nullopt;
    // Whether it is the same number, however narrow the type that it is read as.
    const auto fits = [&](const Range& range) {
      return is_natural(range) && range->high >> std::min(8 * size_of(step.from) - 1, 31U) == 0;
    };
    const bool is_count = is_natural(b) && b->low == b->high && b->low < 30;
    switch (step.opcode) {
      case Opcode::move: return a;
      case Opcode::convert: return fits(a) ? a : std::nullopt;
      case Opcode::add: return plus(a, b);
      case Opcode::mul: return times(a, b);
      case Opcode::mul_wide: return fits(a) && fits(b) ? times(a, b) : std::nullopt;
      case Opcode::mad: return plus(times(a, b), of(sources[2]));
      case Opcode::shl:
        return is_count ? times(a, exactly(std::int64_t{1} << b->low)) : std::nullopt;
      case Opcode::shr:
        return is_count && fits(a) ? Range{{a->low >> b->low, a->high >> b->low}} : std::nullopt;
      case Opcode::and_:
        if (!is_natural(b)) return std::nullopt;
        return Interval{0, is_natural(a) ? std::min(a->high, b->high) : b->high,
                        is_natural(a) ? std::max(a->unit, b->unit) : b->unit};
      case Opcode::or_:
      case Opcode::xor_: {
        if (!is_natural(a) || !is_natural(b)) return std::nullopt;
        const auto ones = static_cast<std::int64_t>(
            std::bit_ceil(static_cast<std::uint64_t>(std::max(a->high, b->high)) + 1) - 1);
        const std::int64_t unit = std::min(a->unit, b->unit);
        return bounded({0, std::min(ones & -unit, a->high + b->high), unit});
      }
      default: return std::nullopt;
    }
  }

  const NativeRequest& request_;
  std::vector<Range> ranges_;
};

}  // namespace

std::vector<bool> prove_accesses(const Flow& flow, const NativeRequest& request) {
  const RangeFinder finder{flow, request};
  std::vector<bool> proven;
  proven.reserve(flow.routine.code.size());
  for (const Instruction& instruction : flow.routine.code)
    proven.push_back(finder.is_safe(*instruction.ir));
  return proven;
}

}  // namespace cujit::sim::native
