#include "core/code/variables/uses.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>

#include "compile/binary_data.hpp"
#include "compile/elf.hpp"
#include "compile/ptx/flow.hpp"
#include "compile/ptx/outline.hpp"
#include "text/name_map.hpp"
#include "text/strings.hpp"

namespace cujit::detail {
namespace {

/// Literals, the compiler's tables, and the constants of libcu++, Thrust and CUB. Users have
/// namespaces called cuda too, so directly in that only empty objects are meant.
bool is_never_written(std::string_view name, bool is_one_byte) {
  constexpr std::string_view compilers[]{"__unnamed_", "__cudart_", "_ZTV", "_ZTT", "_ZTC"};
  constexpr std::string_view libraries[]{"_ZN4cuda3std", "_ZN4cuda3__4", "_ZN6thrust", "_ZN3cub"};
  const auto starts_with_any = [](std::string_view text, const auto& prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
  };
  const std::string stable = stable_name(name);
  return name.starts_with('$') || name.find("_$_") != npos || starts_with_any(name, compilers) ||
         starts_with_any(stable, libraries) || (is_one_byte && stable.starts_with("_ZN4cuda"));
}

/// Who refers to whom, among one module's functions and variables.
class References {
 public:
  explicit References(std::span<const PtxDefinition> definitions) {
    for (const PtxDefinition& each : definitions) nodes_[each.name].kind = each.kind;
    for (const PtxDefinition& each : definitions) {
      Node& node = nodes_[each.name];
      if (each.is_variable()) {
        for_each_ptx_name(each.body, [&](auto name) { refer(node, name, escapes); });
      } else {
        const PtxFlow flow{each.body};
        node.calls_indirectly |= flow.calls_indirectly;
        for (const auto& [name, use] : flow.uses) refer(node, name, use);
      }
    }
  }

  void count(std::string_view name, std::size_t index) { nodes_[name].variable = index; }
  bool refers_to_any(std::string_view name) { return !nodes_[name].targets.empty(); }

  VariableUses::Kernel uses_of(std::string_view name) {
    VariableUses::Kernel kernel;
    std::map<std::size_t, std::pair<const Node*, unsigned>> used;
    std::vector<const Node*> pending{&nodes_[name]};
    std::unordered_set<const Node*> seen{pending.back()};
    const auto reach = [&](const Node* node) {
      if (seen.insert(node).second) pending.push_back(node);
    };
    while (!pending.empty()) {
      const Node& node = *pending.back();
      pending.pop_back();
      kernel.has_function_pointers |= node.calls_indirectly;
      if (node.calls_indirectly) std::ranges::for_each(pointed_at_, reach);
      for (const auto& [target, use] : node.targets) {
        reach(target);
        kernel.has_function_pointers |= is_function_pointer(*target, use);
        if (target->variable)
          used[*target->variable] = {target, used[*target->variable].second | use};
      }
    }
    for (const auto& [index, each] : used) {
      kernel.uses.push_back({index, access_of(*each.first, each.second)});
    }
    return kernel;
  }

 private:
  struct Node {
    PtxDefinition::Kind kind{};
    std::vector<std::pair<const Node*, unsigned>> targets{};
    std::optional<std::size_t> variable{};
    bool calls_indirectly = false;
  };

  static constexpr unsigned escapes = PtxFlow::operand | PtxFlow::written;

  static bool is_function_pointer(const Node& target, unsigned use) {
    return target.kind == PtxDefinition::Kind::function && (use & PtxFlow::operand) != 0;
  }

  /// PTX has no types, so the accesses tell whether a variable is volatile or atomic.
  static Access access_of(const Node& variable, unsigned use) {
    if (variable.kind == PtxDefinition::Kind::constant) return Access::read;
    const bool writes = (use & (PtxFlow::written | PtxFlow::updated)) != 0;
    if ((use & PtxFlow::signalled) != 0) return writes ? Access::talk : Access::listen;
    return writes ? Access::write : Access::read;
  }

  void refer(Node& from, std::string_view name, unsigned use) {
    const Node* target = nodes_.find(name);
    if (target == nullptr) return;
    from.targets.emplace_back(target, use);
    if (is_function_pointer(*target, use)) pointed_at_.insert(target);
  }

  NameMap<Node> nodes_;
  std::unordered_set<const Node*> pointed_at_;
};

}  // namespace

VariableUses VariableUses::of(const Binary& binary) {
  std::vector<std::string_view> texts{binary.ptx_inputs().begin(), binary.ptx_inputs().end()};
  if (!binary.ptx().empty()) texts = {binary.ptx()};
  if (texts.empty()) return of_cubin(data_of(binary)->cubin);
  std::unordered_set<std::string_view> read_only;
  for (const SymbolName& name : data_of(binary)->names) {
    if (name.is_const) read_only.insert(name.lowered);
  }
  return of_ptx(texts, read_only);
}

VariableUses VariableUses::of_ptx(const std::vector<std::string_view>& texts,
                                  const std::unordered_set<std::string_view>& read_only) {
  std::vector<PtxDefinition> definitions;
  for (const std::string_view text : texts) {
    const std::vector<PtxDefinition> own = ptx_definitions(text);
    definitions.insert(definitions.end(), own.begin(), own.end());
  }
  VariableUses found{.variables = {}, .kernels = {}, .is_complete = true};
  NameMap<bool> seen;  // A weak variable may be in several texts.
  for (const PtxDefinition& each : definitions) {
    if (!each.is_variable() || is_never_written(each.name, each.declarator.ends_with("[1]"))) {
      continue;
    }
    if (!read_only.contains(each.name) && seen.insert(each.name, true).second) {
      std::string shape{each.space.data(), each.name.data()};
      shape += each.declarator.substr(0, each.declarator.find('=')).substr(each.name.size());
      found.variables.push_back({std::string{each.name}, each.kind == PtxDefinition::Kind::constant,
                                 false, std::move(shape)});
    }
  }
  if (found.variables.empty()) return found;

  References references{definitions};
  for (std::size_t i = 0; i < found.variables.size(); ++i) {
    references.count(found.variables[i].name, i);
    found.variables[i].holds_an_address = references.refers_to_any(found.variables[i].name);
  }
  for (const PtxDefinition& each : definitions) {
    if (each.kind == PtxDefinition::Kind::kernel)
      found.kernels.emplace(each.name, references.uses_of(each.name));
  }
  return found;
}

VariableUses VariableUses::of_cubin(std::string_view image) {
  VariableUses found;
  if (!is_elf(image)) return found;
  const auto section = [&](std::uint64_t index) {
    return elf_field<std::uint64_t>(image, 0x28) + index * elf_field<std::uint16_t>(image, 0x3A);
  };
  const auto contents = [&](std::uint64_t header) {
    const std::uint64_t start = elf_field<std::uint64_t>(image, header + 0x18);
    return image.substr(std::min<std::uint64_t>(start, image.size()),
                        elf_field<std::uint64_t>(image, header + 0x20));
  };
  const auto string_in = [&](std::uint64_t table, std::uint64_t offset) {
    std::string_view text = contents(section(table));
    text.remove_prefix(std::min<std::uint64_t>(offset, text.size()));
    return text.substr(0, text.find('\0'));
  };

  constexpr std::uint64_t symbol_table = 2;
  constexpr std::size_t symbol_size = 24;
  for (std::uint64_t i = 0; i < elf_field<std::uint16_t>(image, 0x3C); ++i) {
    if (elf_field<std::uint32_t>(image, section(i) + 4) != symbol_table) continue;
    const std::uint64_t names = elf_field<std::uint32_t>(image, section(i) + 0x28);
    for (auto rest = contents(section(i)); rest.size() >= symbol_size;
         rest.remove_prefix(symbol_size)) {
      const std::string_view name = string_in(names, elf_field<std::uint32_t>(rest, 0));
      const std::uint64_t size = elf_field<std::uint64_t>(rest, 16);
      const std::string_view home =
          string_in(elf_field<std::uint16_t>(image, 0x3E),
                    elf_field<std::uint32_t>(image, section(elf_field<std::uint16_t>(rest, 6))));
      const bool is_constant = home.starts_with(".nv.constant");
      if (size != 0 && (is_constant || home.starts_with(".nv.global")) && is_ptx_name(name) &&
          !is_never_written(name, size == 1)) {
        found.variables.push_back({std::string{name}, is_constant});
      }
    }
  }
  return found;
}

std::string stable_name(std::string_view lowered) {
  std::string name{lowered};
  // Each is a part of a nested name, so its length comes first.
  for (const std::string_view mark : {"_INTERNAL_", "_GLOBAL__N_"}) {
    for (std::size_t at = 0; (at = name.find(mark, at)) != npos;) {
      const auto size_in = [&](std::size_t digits) {
        std::size_t size = 0;
        if (digits <= at) std::from_chars(name.data() + at - digits, name.data() + at, size);
        return size <= name.size() - at ? size : 0;
      };
      // The part before may end in a digit. This one is about as long as a file's name.
      const std::size_t digits = size_in(3) >= 100 && size_in(3) < 300 ? 3 : 2;
      if (size_in(digits) < mark.size()) {
        at += mark.size();
      } else {
        name.replace(at - digits, digits + size_in(digits), mark == "_INTERNAL_" ? "" : "1$");
        at -= digits;
      }
    }
  }
  return name;
}

}  // namespace cujit::detail
