#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cujit::sim {

/// What `--counters` counts. docs/coverage.md defines each.
// clang-format off
enum class Counter : std::uint8_t {
  launches, instructions, thread_instructions, branches, divergent_branches, load_requests,
  load_sectors, store_requests, store_sectors, excess_sectors, shared_requests, bank_conflicts,
  local_load_bytes, local_store_bytes, global_atomics, shared_atomics,
  sectors_per_request,  ///< Worked out from the others.
};
// clang-format on

/// By Counter: its name in a budget and in the report.
inline constexpr std::string_view counter_names[] = {
    "launches",           "instructions",      "thread_instructions", "branches",
    "divergent_branches", "load_requests",     "load_sectors",        "store_requests",
    "store_sectors",      "excess_sectors",    "shared_requests",     "bank_conflicts",
    "local_load_bytes",   "local_store_bytes", "global_atomics",      "shared_atomics",
    "sectors_per_request"};

constexpr std::string_view name_of(Counter counter) {
  return counter_names[static_cast<std::size_t>(counter)];
}

/// The most that one counter may reach in each kernel that a pattern names.
struct Budget {
  std::string kernels;  ///< A whole name, in which `*` stands for any text.
  Counter counter = Counter::instructions;
  double limit = 0;

  /// Takes `[KERNEL:]COUNTER=LIMIT[,COUNTER=LIMIT...]`, with `;` between several.
  /// Throws std::invalid_argument, naming what is accepted.
  static std::vector<Budget> parse(std::string_view list);

  [[nodiscard]] bool names(std::string_view kernel) const;
  /// As `parse` takes it.
  [[nodiscard]] std::string text() const;
};

}  // namespace cujit::sim
