// A linear scan. Kernels declare thousands of registers of which few are live at once; sharing
// rows keeps a warp in the host's cache, and lets a cooperative grid fit in its memory.

#include "sim/exec/register_allocation.hpp"

#include <algorithm>
#include <array>
#include <queue>

namespace cujit::sim {
namespace {

/// By Width. Registers share storage only within one, where lanes have the same cells: one lane's
/// writes must never touch what another lane, elsewhere in the code, still needs.
constexpr std::array<std::uint32_t, 3> row_bytes{8 * warp_size, 4 * warp_size, 4};

/// By instruction: the outermost loop around it, or else itself.
std::vector<Home> outermost_loops(const Routine& routine) {
  std::vector<Home> loops(routine.code.size());
  for (std::uint32_t i = 0; i < loops.size(); ++i) {
    loops[i].first = loops[i].last = i;
    const Instruction& instruction = routine.code[i];
    if (instruction.ir->role() == ir::Role::jumps && instruction.offset < 0) {
      loops[i - static_cast<std::size_t>(-instruction.offset)].last = i;
    }
  }
  for (std::uint32_t first = 0; first < loops.size();) {
    std::uint32_t last = first;
    for (std::uint32_t i = first; i <= last; ++i) last = std::max(last, loops[i].last);
    std::fill(loops.begin() + first, loops.begin() + last + 1, Home{0, first, last});
    first = last + 1;
  }
  return loops;
}

void find_live_ranges(Routine& routine) {
  const std::vector<ir::Register>& registers = routine.function->registers;
  routine.homes.resize(registers.size());
  // Whether its first mention sets it in every lane that needs it, so no earlier value matters.
  std::vector<bool> starts_fresh(registers.size());
  for (std::uint32_t position = 0; position < routine.code.size(); ++position) {
    const ir::Instruction& step = *routine.code[position].ir;
    const auto mention = [&](const ir::Value& value, bool sets = false) {
      Home& home = routine.homes[value.index()];
      if (home.first > position) starts_fresh[value.index()] = sets;
      home = {0, std::min(home.first, position), position};
    };
    step.for_each_read(mention);
    for (const ir::Value& result : step.results()) {
      mention(result, step.guard == ir::always || registers[result.index()].name.empty());
    }
  }

  const std::vector<Home> loops = outermost_loops(routine);
  for (std::size_t i = 0; i < registers.size(); ++i) {
    auto& [offset, first, last] = routine.homes[i];
    if (first > last) continue;
    if (registers[i].is_pinned) {
      first = 0;
      last = routine.starts.back() - 1;
    } else if (!starts_fresh[i] || last >= *std::ranges::upper_bound(routine.starts, first)) {
      first = loops[first].first;
      last = loops[last].last;
    }
  }
}

}  // namespace

void allocate_registers(Routine& routine) {
  find_live_ranges(routine);
  std::vector<Home>& homes = routine.homes;
  std::vector<std::uint32_t> by_start;
  for (std::uint32_t i = 0; i < homes.size(); ++i) {
    if (homes[i].first <= homes[i].last) by_start.push_back(i);
  }
  std::ranges::sort(by_start, {}, [&](std::uint32_t i) { return std::pair{homes[i].first, i}; });

  // By width: each row, with the instruction after which it is free.
  using Tenancy = std::pair<std::uint32_t, std::uint32_t>;
  std::array<std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>>, 3> rows;
  const auto width_of = [&](std::uint32_t i) {
    return static_cast<std::size_t>(routine.function->registers[i].width);
  };
  for (const std::uint32_t i : by_start) {
    auto& pool = rows[width_of(i)];
    auto row = static_cast<std::uint32_t>(pool.size());
    if (!pool.empty() && pool.top().first < homes[i].first) {
      row = pool.top().second;
      pool.pop();
    }
    pool.emplace(homes[i].last, row);
    homes[i].offset = row * row_bytes[width_of(i)];
  }

  std::array<std::uint64_t, 4> start{};
  for (std::size_t width = 0; width < rows.size(); ++width) {
    start[width + 1] = start[width] + rows[width].size() * row_bytes[width];
  }
  for (const std::uint32_t i : by_start)
    homes[i].offset += static_cast<std::uint32_t>(start[width_of(i)]);
  routine.register_bytes = start.back();
}

}  // namespace cujit::sim
