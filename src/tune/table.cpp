#include <cujit/tune/result.hpp>

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace cujit {
namespace {

std::string result_of(const Trial& trial, const Trial& best) {
  if (trial.outcome == Trial::Outcome::timed) {
    return fmt::format("{:>9.4f}  {:>6.2f}x  {:>4}", trial.ms, best.ms > 0 ? trial.ms / best.ms : 1,
                       trial.runs);
  }
  constexpr const char* words[]{
      "", "wrong: ", "failed to launch: ", "failed to compile: ", "not tried: out of time"};
  return words[static_cast<std::size_t>(trial.outcome)] +
         trial.message.substr(0, trial.message.find('\n'));
}

}  // namespace

std::string Tuned::table(std::size_t most_rows) const {
  const auto shown = std::span{trials}.first(std::min(trials.size(), most_rows));
  const std::string_view title = "variant";
  std::size_t width = title.size();
  for (const Trial& trial : shown) width = std::max(width, trial.variant.to_string().size());

  std::string text = fmt::format("{:{}}  {:>9}  {:>7}  runs\n", title, width, "ms", "to best");
  for (const Trial& trial : shown) {
    text +=
        fmt::format("{:{}}  {}\n", trial.variant.to_string(), width, result_of(trial, shown[0]));
  }
  if (shown.size() < trials.size()) {
    text += fmt::format("and {} more\n", trials.size() - shown.size());
  }
  return text;
}

}  // namespace cujit
