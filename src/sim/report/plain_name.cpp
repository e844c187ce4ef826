#include <algorithm>

#include "sim/report/output.hpp"

namespace cujit::sim {
namespace {

/// The length of the name of an operator with which `text` starts; else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  text.remove_prefix(word.size());
  if (text.starts_with("()")) return word.size() + 2;
  const std::size_t end =
      text.starts_with(' ') ? text.find('(') : text.find_first_not_of("+-*/%^&|~!=<>,[]");
  return end == 0 ? 0 : word.size() + std::min(end, text.size());
}

/// The length of the brackets with which `text` starts, and of what is in them.
std::size_t bracket_length(std::string_view text) {
  std::size_t round = 0;
  std::size_t angle = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(') ++round;
    if (text[at] == ')') --round;
    // Between parentheses, these may be comparisons.
    if (text[at] == '<' && round == 0) ++angle;
    if (text[at] == '>' && round == 0) --angle;
    if (round == 0 && angle == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

std::string plain_name(std::string_view symbol, TemplateArguments arguments) {
  const std::string readable = readable_name(symbol);
  std::string name;
  for (std::string_view rest = readable; !rest.empty();) {
    const bool starts_part = name.empty() || name.back() == ':';
    std::size_t length = starts_part ? operator_length(rest) : 0;
    if (length != 0) {
      name += rest.substr(0, length);
      if (rest.substr(length).starts_with(" <")) ++length;
    } else if (starts_part &&
               (rest.starts_with("(anonymous namespace)::") || rest.starts_with("_INTERNAL_")) &&
               rest.find("::") != std::string_view::npos) {
      length = rest.find("::") + 2;
    } else if (rest[0] == '(' || rest[0] == '<') {
      length = bracket_length(rest);
      if (rest[0] == '<' && arguments == TemplateArguments::kept) name += rest.substr(0, length);
      // The qualifiers of a member function follow its parameters.
      for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
        if (rest.substr(length).starts_with(word)) length += word.size();
      }
    } else {
      length = 1;
      // What comes before a space is the result's type.
      rest[0] == ' ' ? name.clear() : name.push_back(rest[0]);
    }
    rest.remove_prefix(length);
  }
  return name.empty() ? readable : name;
}

}  // namespace cujit::sim
