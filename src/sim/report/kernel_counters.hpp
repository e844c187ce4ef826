#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/config/counters.hpp"
#include "sim/ledger/ledger.hpp"

/// The counters of a run, by kernel and line. All of it points into the ledger.
namespace cujit::sim {

struct CounterValues {
  /// Any counter, also one that is worked out.
  [[nodiscard]] double operator[](Counter counter) const;

  std::array<std::uint64_t, static_cast<std::size_t>(Counter::sectors_per_request)> counted{};
};

struct KernelCounters {
  /// A file and a line. With no file, the line is the PTX's.
  using Place = std::pair<std::string_view, std::uint32_t>;

  CounterValues total;
  std::map<Place, CounterValues> lines;
};

/// By the kernel's symbol.
using RunCounters = std::map<std::string_view, KernelCounters>;
RunCounters read_counters(Ledger& ledger);

/// The kernels that a budget names.
std::vector<const RunCounters::value_type*> kernels_under(const Budget& budget,
                                                          const RunCounters& kernels);
/// False also if a budget names no kernel, as after one is renamed: it would guard nothing.
bool are_within(std::span<const Budget> budgets, const RunCounters& kernels);

/// A table for each kernel, with its worst lines.
std::vector<std::string> counter_tables(const RunCounters& kernels);
/// A line for each kernel that is over a budget, and for each budget that names no kernel.
std::vector<std::string> budget_lines(std::span<const Budget> budgets, const RunCounters& kernels);

}  // namespace cujit::sim
