#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cujit::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `c` can be in an identifier or a number.
constexpr bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::string_view trim(std::string_view text);

/// A type or a name as people write it, whichever compiler or demangler spelled it:
/// "long unsigned int const *" becomes "const unsigned long*".
std::string usual_spelling(std::string_view text);

/// "f" and "int, float" for "f(int, float)".
struct Call {
  std::string_view name;
  std::string_view arguments;
  bool has_arguments = false;
};

Call split_call(std::string_view text);

/// The items of a list, split at the commas outside all brackets.
std::vector<std::string_view> split_list(std::string_view list);

}  // namespace cujit::detail
