#include <cujit/arch.hpp>

#include <algorithm>

#include <cujit/error.hpp>

#include "compile/spelling.hpp"

namespace cujit {

Arch Arch::parse(std::string_view text, SourceLocation at) {
  std::string digits{text};
  for (const std::string_view prefix : {"sm_", "compute_"}) {
    if (text.starts_with(prefix)) digits.erase(0, prefix.size());
  }
  char suffix = 0;
  if (digits.ends_with('a') || digits.ends_with('f')) {
    suffix = digits.back();
    digits.pop_back();
  }
  if (digits.size() >= 3 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);

  if (digits.size() < 2 || digits.size() > 3 || digits.front() == '0' ||
      !std::all_of(digits.begin(), digits.end(), detail::is_digit)) {
    throw ArgumentError{
        '"' + std::string{text} + "\" is not an architecture; write one like sm_90, sm_90a or 9.0",
        at};
  }
  const int number = std::stoi(digits);
  return {number / 10, number % 10, suffix};
}

std::string Arch::to_string() const {
  std::string text = "sm_" + std::to_string(major) + std::to_string(minor);
  if (suffix != 0) text += suffix;
  return text;
}

}  // namespace cujit
