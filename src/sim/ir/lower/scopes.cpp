#include "sim/ir/lower/scopes.hpp"

#include <charconv>

namespace cujit::sim::ir {

bool Scopes::declare(std::string_view name, const Binding& binding) {
  const bool is_range = binding.variable != nullptr && binding.variable->range;
  return (is_range ? scopes_.back().ranges : scopes_.back().names).emplace(name, binding).second;
}

Scopes::Found Scopes::find(std::string_view name) const {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t member = 0;
  const bool is_numbered =
      std::from_chars(name.data() + stem.size(), name.data() + name.size(), member).ec ==
      std::errc{};
  for (std::size_t depth = scopes_.size(); depth-- > 0;) {
    const Scope& scope = scopes_[depth];
    if (const auto entry = scope.names.find(name); entry != scope.names.end()) {
      return {&entry->second};
    }
    if (!is_numbered) continue;
    const auto entry = scope.ranges.find(stem);
    if (entry != scope.ranges.end() && member < *entry->second.variable->range) {
      return {&entry->second, member};
    }
  }
  return {};
}

}  // namespace cujit::sim::ir
