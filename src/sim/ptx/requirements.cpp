#include "sim/ptx/requirements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/ptx/error.hpp"
#include "sim/ptx/requirement_table.hpp"

namespace cujit::sim::ptx {
namespace {

/// All that a Requirement asks about an instruction.
struct Feature {
  std::string_view spelling;
  std::size_t operands = 0;
  bool has_pair = false;

  friend auto operator<=>(const Feature&, const Feature&) = default;
};

template <class Test>
bool any_part(std::string_view list, char separator, Test&& test) {
  while (!list.empty()) {
    const std::string_view part = list.substr(0, list.find(separator));
    if (test(part)) return true;
    list.remove_prefix(std::min(part.size() + 1, list.size()));
  }
  return false;
}

bool applies(const Requirement& requirement, const Feature& feature) {
  const std::string_view name = feature.spelling.substr(0, feature.spelling.find('.', 1));
  if (requirement.names != "*" &&
      !any_part(requirement.names, '|', [&](std::string_view own) { return own == name; })) {
    return false;
  }
  const std::string modifiers = std::string{feature.spelling.substr(name.size())} + '.';
  const auto is_there = [&](std::string_view word) {
    if (word == "#p") return feature.has_pair;
    if (word[0] == '#') return feature.operands >= static_cast<std::size_t>(word[1] - '0');
    return modifiers.find(fmt::format(".{}{}", word, word.ends_with("::") ? "" : ".")) !=
           std::string::npos;
  };
  return !any_part(requirement.terms, ' ', [&](std::string_view term) {
    const bool is_negated = term[0] == '!';
    return any_part(term.substr(is_negated ? 1 : 0), '|', is_there) == is_negated;
  });
}

std::string target_of(const Module& module) {
  return fmt::format("sm_{}{}", module.target,
                     std::string(module.target_suffix != 0 ? 1 : 0, module.target_suffix));
}

void require_version(const Module& module, std::uint32_t line, std::string_view what,
                     unsigned version) {
  if (module.version >= version) return;
  throw PtxError{module.name, line,
                 fmt::format("'{}' needs .version {}.{} or later, but the module has {}.{}", what,
                             version / 10, version % 10, module.version / 10, module.version % 10)};
}

/// The targets that a requirement asks for, or nothing if the module has one of them.
std::string missing_target(const Module& module, const Requirement& requirement) {
  const bool is_late_enough = module.target >= requirement.target;
  if (requirement.targets == Requirement::Targets::all) {
    return is_late_enough ? "" : fmt::format("sm_{} or later", requirement.target);
  }
  const bool is_specific = is_late_enough && module.target_suffix != 0;
  if (requirement.targets == specific) {
    return is_specific ? ""
                       : fmt::format("sm_{}a or a later one with a suffix", requirement.target);
  }
  if (is_specific && module.target <= requirement.last) return "";
  if (requirement.last == requirement.target) return fmt::format("sm_{}a", requirement.target);
  return fmt::format("sm_{}a to sm_{}a", requirement.target, requirement.last);
}

void require_feature(const Module& module, std::uint32_t line, const Feature& feature) {
  unsigned version = 0;
  unsigned target = 0;
  std::string targets;
  for (const Requirement& requirement : requirements) {
    const std::string missing = missing_target(module, requirement);
    if (missing.empty() && requirement.version <= module.version) continue;
    if (!applies(requirement, feature)) continue;
    version = std::max(version, requirement.version);
    if (!missing.empty() &&
        (requirement.target > target ||
         (requirement.target == target && requirement.targets != Requirement::Targets::all))) {
      target = requirement.target;
      targets = missing;
    }
  }
  if (!targets.empty()) {
    throw PtxError{module.name, line,
                   fmt::format("'{}' needs .target {}, but the module has {}", feature.spelling,
                               targets, target_of(module))};
  }
  require_version(module, line, feature.spelling, version);
}

}  // namespace

void require_known_target(const Module& module, std::uint32_t line) {
  const auto* const first = std::ranges::find(first_versions, module.target, &FirstVersion::target);
  const unsigned suffixed = module.target_suffix == 'a' ? 80 : module.target_suffix == 'f' ? 88 : 0;
  if (first == std::end(first_versions)) return;
  require_version(module, line, ".target " + target_of(module), std::max(first->version, suffixed));
}

void require_directive(const Module& module, std::uint32_t line, std::string_view directive) {
  require_feature(module, line, {directive});
}

void require_instructions(const Module& module) {
  std::set<Feature> allowed;
  for (const Function& function : module.functions) {
    const auto is_declared = [&](std::string_view name) {
      return std::ranges::count(function.variables, name, &Variable::name) != 0;
    };
    for (const Statement& statement : function.body) {
      const auto* const operation = std::get_if<Operation>(&statement.content);
      if (operation == nullptr) continue;
      const std::vector<Operand>& operands = operation->operands;
      const Feature feature{operation->mnemonic, operands.size(),
                            !operands.empty() && operands[0].kind == Operand::Kind::pair};
      if (allowed.insert(feature).second) require_feature(module, statement.line, feature);
      // The numbered registers of compilers are far shorter than the special ones in the table.
      if (operands.size() != 2 || operands[1].name.size() < 7) continue;
      const Feature source{operands[1].name.substr(0, operands[1].name.find('.'))};
      if (source.spelling.starts_with('%') && allowed.insert(source).second &&
          !is_declared(source.spelling)) {
        require_feature(module, statement.line, source);
      }
    }
  }
}

}  // namespace cujit::sim::ptx
