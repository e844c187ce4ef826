#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cujit::sim::check {

enum class Check : std::uint8_t { memory, uninit, race, sync, stream, leak, same_value };

inline constexpr std::array<std::string_view, 7> check_names{
    "memory", "uninit", "race", "sync", "stream", "leak", "same-value"};

constexpr std::string_view name_of(Check check) {
  return check_names[static_cast<std::size_t>(check)];
}

/// One line of a `--suppress` file.
struct Suppression {
  std::optional<Check> check;  ///< Empty for any.
  std::string pattern;         ///< Part of a name or a place, in which `*` stands for any text.

  [[nodiscard]] bool matches(std::string_view subject) const;
  /// "race:k.cu:12"
  [[nodiscard]] std::string text() const;
};

struct Settings {
  unsigned checks = 0;                    ///< A bit for each Check.
  std::vector<Suppression> suppressions;  ///< Only those of checks that are on.

  /// Takes the values of `--check` and `--suppress`, which may be empty.
  /// Throws std::invalid_argument, naming what is accepted.
  static Settings parse(std::string_view list, const std::string& suppression_file);

  [[nodiscard]] bool has(Check check) const {
    return (checks >> static_cast<unsigned>(check) & 1U) != 0;
  }
};

}  // namespace cujit::sim::check
