#include "sim/report/kernel_counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/report/count_records.hpp"
#include "sim/report/output.hpp"

namespace cujit::sim {
namespace {

using Place = KernelCounters::Place;

/// A counter that grows with what `counter` shows to be wrong.
Counter blamed_for(Counter counter) {
  return counter == Counter::sectors_per_request ? Counter::excess_sectors : counter;
}

/// Up to `most` lines where a counter is highest and above 0.
std::vector<Place> worst_lines(const KernelCounters& kernel, Counter counter, std::size_t most) {
  std::vector<std::pair<double, Place>> ranked;
  for (const auto& [place, values] : kernel.lines) {
    if (values[counter] > 0) ranked.emplace_back(-values[counter], place);
  }
  std::ranges::sort(ranked);
  std::vector<Place> places;
  for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i)
    places.push_back(ranked[i].second);
  return places;
}

std::string short_place(const Place& place) {
  const auto& [file, line] = place;
  if (file.empty()) return fmt::format("PTX line {}", line);
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

std::string short_kernel_name(std::string_view symbol) {
  constexpr std::size_t longest = 120;
  const std::string name = readable_name(symbol);
  return name.size() <= longest ? name : plain_name(symbol) + "<...>";
}

std::string table_row(std::string_view label, std::size_t width, const CounterValues& values) {
  using enum Counter;
  const double sectors = values[sectors_per_request];
  return fmt::format("  {:<{}} {:13.0f} {:10.0f} {:>16} {:15.0f} {:12.0f} {:9.0f}", label, width,
                     values[instructions], values[divergent_branches],
                     sectors == 0 ? "-" : fmt::format("{:.2f}", sectors), values[bank_conflicts],
                     values[local_load_bytes] + values[local_store_bytes],
                     values[global_atomics] + values[shared_atomics]);
}

void add_table(std::string_view symbol, const KernelCounters& kernel,
               std::vector<std::string>& text) {
  using enum Counter;
  constexpr std::size_t most_lines = 6;
  std::set<Place> shown;
  for (std::size_t depth = 1; depth <= 2; ++depth) {
    for (const Counter counter :
         {excess_sectors, bank_conflicts, divergent_branches, local_load_bytes, global_atomics,
          shared_atomics, instructions, load_sectors, store_sectors}) {
      for (const Place& place : worst_lines(kernel, counter, depth)) {
        if (shown.size() < most_lines) shown.insert(place);
      }
    }
  }
  std::size_t width = 3;
  for (const Place& place : shown) width = std::max(width, short_place(place).size());
  const double count = kernel.total[launches];
  text.push_back(
      fmt::format("{}, {:.0f} launch{}", short_kernel_name(symbol), count, count == 1 ? "" : "es"));
  text.push_back(fmt::format(
      "  {:<{}}  instructions  divergent  sectors/request  bank conflicts  local bytes   atomics",
      "", width));
  text.push_back(table_row("all", width, kernel.total));
  for (const Place& place : shown) {
    text.push_back(table_row(short_place(place), width, kernel.lines.at(place)));
  }
}

/// What a budget may call a kernel: with or without its namespaces, template arguments and
/// parameters.
std::vector<std::string> names_of_kernel(std::string_view symbol) {
  const std::string full = readable_name(symbol);
  std::vector<std::string> names{std::string{symbol}, plain_name(symbol),
                                 plain_name(symbol, TemplateArguments::kept),
                                 full.starts_with("void ") ? full.substr(5) : full, full};
  for (std::size_t i = 1; i <= 3; ++i) {
    const std::size_t scope = names[i].rfind("::", names[i].find_first_of("<("));
    if (scope != std::string::npos) names.push_back(names[i].substr(scope + 2));
  }
  return names;
}

}  // namespace

double CounterValues::operator[](Counter counter) const {
  using enum Counter;
  if (counter != sectors_per_request) {
    return static_cast<double>(counted[static_cast<std::size_t>(counter)]);
  }
  const double requests = (*this)[load_requests] + (*this)[store_requests];
  return requests == 0 ? 0 : ((*this)[load_sectors] + (*this)[store_sectors]) / requests;
}

RunCounters read_counters(Ledger& ledger) {
  RunCounters kernels;
  for (const auto& [key, value] : sum_counts(ledger, Ledger::Kind::counter)) {
    CountFields fields{key};
    KernelCounters& kernel = kernels[fields.text()];
    const Place place{fields.text(), fields.number()};
    const std::size_t counter = fields.number();
    if (counter >= kernel.total.counted.size()) continue;
    kernel.total.counted[counter] += value;
    if (place.second != 0) kernel.lines[place].counted[counter] += value;
  }
  return kernels;
}

std::vector<const RunCounters::value_type*> kernels_under(const Budget& budget,
                                                          const RunCounters& kernels) {
  std::vector<const RunCounters::value_type*> named;
  for (const auto& kernel : kernels) {
    if (std::ranges::any_of(names_of_kernel(kernel.first),
                            [&](const std::string& name) { return budget.names(name); })) {
      named.push_back(&kernel);
    }
  }
  return named;
}

bool are_within(std::span<const Budget> budgets, const RunCounters& kernels) {
  return std::ranges::all_of(budgets, [&](const Budget& budget) {
    const auto named = kernels_under(budget, kernels);
    return !named.empty() && std::ranges::all_of(named, [&](const auto* kernel) {
      return kernel->second.total[budget.counter] <= budget.limit;
    });
  });
}

std::vector<std::string> counter_tables(const RunCounters& kernels) {
  std::vector<std::string> text;
  for (const auto& [symbol, kernel] : kernels) add_table(symbol, kernel, text);
  return text;
}

std::vector<std::string> budget_lines(std::span<const Budget> budgets, const RunCounters& kernels) {
  std::vector<std::string> text;
  for (const Budget& budget : budgets) {
    const auto named = kernels_under(budget, kernels);
    if (named.empty()) {
      text.push_back(fmt::format("error: the budget {} names no kernel that ran", budget.text()));
    }
    for (const auto* entry : named) {
      const auto& [symbol, kernel] = *entry;
      const double value = kernel.total[budget.counter];
      if (value <= budget.limit) continue;
      const bool is_ratio = budget.counter == Counter::sectors_per_request;
      text.push_back(fmt::format("over budget: {} has {} {}, and the limit is {}",
                                 short_kernel_name(symbol),
                                 is_ratio ? std::ceil(value * 1000) / 1000 : value,
                                 name_of(budget.counter), budget.limit));
      for (const Place& place : worst_lines(kernel, blamed_for(budget.counter), 1)) {
        text.back() += "; most at " + short_place(place);
      }
    }
  }
  return text;
}

}  // namespace cujit::sim
