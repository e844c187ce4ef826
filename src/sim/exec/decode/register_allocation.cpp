// A linear scan. Kernels declare thousands of registers of which few are live at once; sharing
// rows keeps a warp in the host's cache, and lets a cooperative grid fit in its memory.

#include <algorithm>
#include <array>
#include <limits>
#include <queue>

#include "sim/exec/decode/draft.hpp"

namespace cujit::sim {
namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();
constexpr std::array<std::uint32_t, 4> class_bytes{8 * warp_size, 8 * warp_size, 4 * warp_size, 4};

struct Interval {
  std::size_t first = never;
  std::size_t last = 0;
};

template <class Visit>
void for_each_register(Draft& draft, Visit&& visit) {
  for (std::size_t position = 0; position < draft.steps.size(); ++position) {
    Step& step = draft.steps[position];
    if (step.instruction.guard.bank() == Slot::registers) visit(position, step.instruction.guard);
    for (std::uint32_t i = 0; i < step.operand_count; ++i) {
      Slot& slot = draft.operands[step.first_operand + i];
      if (slot.bank() == Slot::registers) visit(position, slot);
    }
  }
}

/// For each register, the steps during which it may hold a value.
std::vector<Interval> live_intervals(Draft& draft) {
  const std::size_t count = draft.steps.size();
  // By step: its stretch of straight code, and the outermost loop around it, or else itself.
  std::vector<std::size_t> stretch(count + 1);
  std::vector<Interval> loop(count);
  for (std::size_t i = 0; i < count; ++i) loop[i] = {i, i};
  for (std::size_t i = 0; i < count; ++i) {
    // `starts_fresh` is of the text's order, which layout changes even where it leaves no jump.
    if (i > 0 && draft.steps[i].instruction.location < draft.steps[i - 1].instruction.location) {
      stretch[i] = 1;
    }
    if (draft.steps[i].flow == Step::Flow::next) continue;
    stretch[i + 1] = 1;
    if (draft.steps[i].flow != Step::Flow::jump) continue;
    const std::size_t target = i + static_cast<std::size_t>(draft.steps[i].instruction.offset);
    stretch[target] = 1;
    loop[target].last = std::max(loop[target].last, i);
  }
  for (std::size_t i = 1; i < count; ++i) {
    stretch[i] += stretch[i - 1];
    if (loop[i - 1].last >= i) {
      loop[i] = {loop[i - 1].first, std::max(loop[i - 1].last, loop[i].last)};
      loop[loop[i].first].last = loop[i].last;
    }
  }

  std::vector<Interval> intervals(draft.registers.size());
  for_each_register(draft, [&](std::size_t position, Slot slot) {
    Interval& interval = intervals[virtual_index(slot)];
    interval = {std::min(interval.first, position), position};
  });
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    auto& [first, last] = intervals[i];
    if (first == never || (draft.registers[i].starts_fresh && stretch[first] == stretch[last])) {
      continue;
    }
    first = loop[first].first;
    last = loop[loop[last].first].last;
  }
  return intervals;
}

}  // namespace

std::uint64_t allocate_registers(Draft& draft) {
  const std::vector<Interval> intervals = live_intervals(draft);
  std::vector<std::uint32_t> by_start;
  for (std::uint32_t i = 0; i < intervals.size(); ++i) {
    if (intervals[i].first != never) by_start.push_back(i);
  }
  std::ranges::sort(by_start, {},
                    [&](std::uint32_t i) { return std::pair{intervals[i].first, i}; });

  // By class: each row, with the step after which it is free.
  using Tenancy = std::pair<std::size_t, std::uint32_t>;
  std::array<std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>>, 4> rows;
  std::vector<std::uint32_t> row_of(intervals.size());
  const auto class_of = [&](std::uint32_t i) {
    return static_cast<std::size_t>(draft.registers[i].kind);
  };
  for (const std::uint32_t i : by_start) {
    auto& pool = rows[class_of(i)];
    row_of[i] = static_cast<std::uint32_t>(pool.size());
    if (!pool.empty() && pool.top().first < intervals[i].first) {
      row_of[i] = pool.top().second;
      pool.pop();
    }
    pool.emplace(intervals[i].last, row_of[i]);
  }

  std::array<std::uint64_t, 5> start{};
  for (std::size_t kind = 0; kind < rows.size(); ++kind) {
    start[kind + 1] = start[kind] + rows[kind].size() * class_bytes[kind];
  }
  for_each_register(draft, [&](std::size_t /*position*/, Slot& slot) {
    const std::uint32_t i = virtual_index(slot);
    const Slot placed{Slot::registers, static_cast<std::uint32_t>(start[class_of(i)]) +
                                           row_of[i] * class_bytes[class_of(i)]};
    slot = slot.inversion() != 0 ? placed.negated() : placed;
  });
  return start.back();
}

}  // namespace cujit::sim
