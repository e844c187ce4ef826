#include "sim/config/counters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "sim/support/words.hpp"

namespace cujit::sim {
namespace {

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

[[noreturn]] void refuse_budget(std::string_view budget, std::string_view problem) {
  throw std::invalid_argument{
      fmt::format("--budget (CUJIT_SIM_BUDGET) is '{}', but {}", budget, problem)};
}

void add_budgets(std::string_view rule, std::vector<Budget>& budgets) {
  const std::size_t colon = rule.rfind(':');
  const bool has_kernel = colon != std::string_view::npos;
  const std::string_view kernels = has_kernel ? without_blanks(rule.substr(0, colon)) : "*";
  std::string_view rest = has_kernel ? rule.substr(colon + 1) : rule;
  do {
    std::string_view value = take_until(rest, ",");
    const std::string_view name = without_blanks(take_until(value, "="));
    value = without_blanks(value);
    if (kernels.empty() || value.empty()) {
      refuse_budget(rule, "must be [KERNEL:]COUNTER=LIMIT, such as transpose:bank_conflicts=0");
    }
    const auto* const known = std::ranges::find(counter_names, name);
    if (known == std::end(counter_names)) {
      refuse_budget(rule, fmt::format("the counters are {}", fmt::join(counter_names, ", ")));
    }
    double limit = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), limit);
    if (error != std::errc{} || end != value.end() || !std::isfinite(limit) || limit < 0) {
      refuse_budget(rule, "a limit must be a number, 0 or more");
    }
    budgets.push_back({std::string{kernels}, static_cast<Counter>(known - counter_names), limit});
  } while (!rest.empty());
}

}  // namespace

std::vector<Budget> Budget::parse(std::string_view list) {
  std::vector<Budget> budgets;
  while (!list.empty()) add_budgets(take_until(list, ";"), budgets);
  return budgets;
}

bool Budget::names(std::string_view kernel) const {
  std::string_view rest = kernels;
  if (rest.find('*') == std::string_view::npos) return kernel == rest;
  const std::string_view start = take_until(rest, "*");
  if (!kernel.starts_with(start)) return false;
  kernel.remove_prefix(start.size());
  while (rest.find('*') != std::string_view::npos) {
    const std::string_view part = take_until(rest, "*");
    const std::size_t at = kernel.find(part);
    if (at == std::string_view::npos) return false;
    kernel.remove_prefix(at + part.size());
  }
  return kernel.ends_with(rest);
}

std::string Budget::text() const {
  return fmt::format("{}:{}={}", kernels, name_of(counter), limit);
}

}  // namespace cujit::sim
