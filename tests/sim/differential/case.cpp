#include "case.hpp"

#include <fmt/format.h>

#include <sstream>
#include <stdexcept>

namespace cujit::differential {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<const Type*> types_in(std::string_view opcode) {
  std::vector<const Type*> types;
  for (const std::string& part : split(opcode, '.')) {
    if (const Type* type = find_type(part)) types.push_back(type);
  }
  return types;
}

const Type* resolve(const std::string& name, const std::vector<const Type*>& named) {
  if (name == "T") return named.at(named.size() - 1);
  if (name == "S") return named.at(named.size() - 2);
  if (name == "W") return find_type(fmt::format("b{}", 2 * resolve("T", named)->bits));
  if (const Type* type = find_type(name)) return type;
  throw std::invalid_argument("no such operand type: " + name);
}

std::vector<const Type*> parse_types(const std::string& list,
                                     const std::vector<const Type*>& named) {
  std::vector<const Type*> types;
  std::istringstream words{list};
  for (std::string word; words >> word;) {
    const auto parts = split(word, '*');
    types.insert(types.end(), parts.size() > 1 ? std::stoul(parts[1]) : 1,
                 resolve(parts[0], named));
  }
  return types;
}

std::string plain_body(const Case& test) {
  std::string body = test.outputs.size() == 2 ? "$op %d0|%d1" : "$op %d0";
  for (std::size_t i = 0; i < test.inputs.size(); ++i) body += fmt::format(", %a{}", i);
  return body + ';';
}

}  // namespace

std::vector<std::string> expand_braces(std::string_view pattern) {
  const auto open = pattern.find('{');
  if (open == std::string_view::npos) return {std::string{pattern}};
  const auto close = pattern.find('}', open);
  const auto tails = expand_braces(pattern.substr(close + 1));
  std::vector<std::string> spellings;
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), ',')) {
    for (const std::string& tail : tails) {
      spellings.push_back(fmt::format("{}{}{}", pattern.substr(0, open), choice, tail));
    }
  }
  return spellings;
}

std::string register_list(std::string_view prefix, int first, int count) {
  std::string list = "{";
  for (int i = 0; i < count; ++i) list += fmt::format("{}{}{}", i ? ", " : "", prefix, first + i);
  return list + '}';
}

void Group::add(std::string_view pattern, std::string_view signature, const CaseOptions& options) {
  const auto sides = split(signature, '=');
  for (const std::string& opcode : expand_braces(pattern)) {
    const auto named = types_in(opcode);
    Case test{.name = options.note.empty() ? opcode : opcode + '/' + options.note,
              .outputs = parse_types(sides.at(0), named),
              .inputs = parse_types(sides.at(1), named),
              .body = options.body,
              .stand_in = options.stand_in,
              .threads = options.threads,
              .tolerance = options.tolerance};
    if (test.body.empty()) test.body = source_file.empty() ? plain_body(test) : "$op";
    test.body = replace_all(test.body, "$op", opcode);
    if (!named.empty()) test.body = replace_all(test.body, "$T", named.back()->name);
    cases.push_back(std::move(test));
  }
}

}  // namespace cujit::differential
