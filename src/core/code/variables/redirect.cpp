#include "core/code/variables/redirect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <vector>

#include "compile/ptx/outline.hpp"
#include "text/strings.hpp"

namespace cujit::detail {
namespace {

/// A copy of a text with some of its parts replaced, from first to last.
class Edited {
 public:
  explicit Edited(std::string_view text) : rest_{text} {}

  void replace(std::string_view part, std::string_view with) {
    const auto before = static_cast<std::size_t>(part.data() - rest_.data());
    is_sound_ &= before <= rest_.size() && part.size() <= rest_.size() - before;
    if (!is_sound_) return;
    done_.append(rest_.substr(0, before)).append(with);
    rest_.remove_prefix(before + part.size());
  }

  /// Empty if the parts were not in order, as in text that inline assembly has made no PTX.
  std::optional<std::string> finish() && {
    if (!is_sound_) return std::nullopt;
    return std::move(done_.append(rest_));
  }

 private:
  std::string_view rest_;
  std::string done_;
  bool is_sound_ = true;
};

class Redirector {
 public:
  Redirector(std::string_view ptx, const VariableAddresses& addresses)
      : addresses_{addresses}, definitions_{ptx_definitions(ptx)}, result_{ptx} {
    if (!definitions_.empty()) {
      const auto last = static_cast<std::size_t>(definitions_.back().name.data() - ptx.data());
      debug_sections_ = ptx.substr(std::min(ptx.find(".section", last), ptx.size()));
    }
    leaves_constant_memory_ = std::ranges::any_of(definitions_, [&](const PtxDefinition& each) {
      return each.kind == PtxDefinition::Kind::constant && addresses.contains(each.name);
    });
  }

  std::optional<std::string> run() && {
    for (const PtxDefinition& each : definitions_) {
      if (each.is_variable()) {
        change_variable(each);
      } else if (!change_function(each)) {
        return std::nullopt;
      }
    }
    for_each_ptx_name(debug_sections_, [&](std::string_view name) {
      if (addresses_.contains(name)) result_.replace(name, stub_of(name));
    });
    return std::move(result_).finish();
  }

 private:
  /// One element of a variable stays for the debug information, where no lookup finds it.
  static std::string stub_of(std::string_view name) { return fmt::format("{}_$_shared", name); }

  void change_variable(const PtxDefinition& variable) {
    if (leaves_constant_memory_) result_.replace(variable.space, ".global");
    if (addresses_.contains(variable.name)) {
      return result_.replace(variable.declarator, stub_of(variable.name));
    }
    PtxTokens tokens{variable.body};
    const std::string_view values = tokens.next() == "{" ? tokens.through_partner() : variable.body;
    for (const std::string_view value : ptx_list(values)) change_value(value);
  }

  /// Such as `generic(x)+4`, or one byte of that: `0xFF00(generic(x)+4)`.
  void change_value(std::string_view value) {
    std::uint64_t mask = ~std::uint64_t{0};
    std::uint64_t sum = 0;
    bool is_redirected = false;
    PtxTokens tokens{value};
    bool is_negative = false;
    for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (const auto found = addresses_.find(token); found != addresses_.end()) {
        sum += found->second;
        is_redirected = true;
      } else if (token == "-") {
        is_negative = true;
      } else if (const std::uint64_t number = number_in<std::uint64_t>(token); number != 0) {
        if (tokens.peek() == "(") {
          mask = number;
        } else {
          sum += is_negative ? 0 - number : number;
        }
      }
    }
    if (is_redirected) {
      result_.replace(value, fmt::format("{:#x}", (sum & mask) >> std::countr_zero(mask)));
    }
  }

  bool change_function(const PtxDefinition& function) {
    // Inline assembly may give a register the name of a variable.
    std::vector<std::unordered_set<std::string_view>> hidden(1);
    for (const PtxStatement& statement : ptx_statements(function.body)) {
      if (statement.is("{")) {
        hidden.push_back(hidden.back());
      } else if (statement.is("}") && hidden.size() > 1) {
        hidden.pop_back();
      } else if (statement.opcode.starts_with('.')) {
        for_each_ptx_name(statement.operands, [&](std::string_view name) {
          if (addresses_.contains(name)) hidden.back().insert(name);
        });
      } else if (!change_instruction(statement, hidden.back())) {
        return false;
      }
    }
    return true;
  }

  bool change_instruction(const PtxStatement& statement,
                          const std::unordered_set<std::string_view>& hidden) {
    std::vector<std::string_view> names;
    for_each_ptx_name(statement.operands, [&](std::string_view name) {
      if (addresses_.contains(name) && !hidden.contains(name)) names.push_back(name);
    });
    const bool changes_space = leaves_constant_memory_ && statement.has(".const");
    if (names.empty() && !changes_space) return true;
    const bool takes_address = statement.is("mov") || statement.is("cvta");
    if (takes_address && (!statement.opcode.ends_with("64") || !statement.text.ends_with(';')))
      return false;

    Edited instruction{statement.text};
    if (changes_space) {
      constexpr std::string_view space = ".const";
      instruction.replace(statement.opcode.substr(statement.opcode.find(space), space.size()),
                          statement.opcode.starts_with("ld.const") ? ".global.nc" : ".global");
    }
    // An address of 64 bits cannot be written in an instruction that uses it.
    std::string loads;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string holder = fmt::format("%cujit_address_{}", i);
      // What follows the name of a variable whose address is taken is an offset.
      const char* end = takes_address ? &statement.text.back() : names[i].data() + names[i].size();
      const std::string_view operand{names[i].data(), end};
      loads += fmt::format(".reg .b64 {0}; mov.u64 {0}, {1:#x}{2}; ", holder,
                           addresses_.at(names[i]), operand.substr(names[i].size()));
      instruction.replace(operand, holder);
      if (takes_address) break;
    }
    const auto changed = std::move(instruction).finish();
    if (!changed) return false;
    result_.replace(statement.text,
                    loads.empty() ? *changed : fmt::format("{{ {}{} }}", loads, *changed));
    return true;
  }

  const VariableAddresses& addresses_;
  std::vector<PtxDefinition> definitions_;
  std::string_view debug_sections_;
  Edited result_;
  bool leaves_constant_memory_ = false;
};

}  // namespace

std::optional<std::string> redirect_variables(std::string_view ptx,
                                              const VariableAddresses& addresses) {
  return Redirector{ptx, addresses}.run();
}

}  // namespace cujit::detail
