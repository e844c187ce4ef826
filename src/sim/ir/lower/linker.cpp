#include "sim/ir/lower/linker.hpp"

#include <fmt/format.h>

#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/kernel_plan.hpp"

namespace cujit::sim::ir {
namespace {

bool is_definition(const ptx::Function& function) { return function.is_defined; }

/// An unsized `.extern .shared` array is the launch's dynamic shared memory.
bool is_definition(const ptx::Variable& variable) {
  return variable.linkage != ptx::Linkage::external ||
         (variable.space == Space::shared && variable.size == 0);
}

template <class Syntax>
bool is_exported(const Syntax& syntax) {
  return syntax.linkage == ptx::Linkage::visible || syntax.linkage == ptx::Linkage::weak;
}

}  // namespace

Linker::Linker(std::span<ptx::Module> modules, Program& program)
    : modules_{modules}, program_{program}, names_(modules.size()), declarations_(modules.size()) {}

void Linker::run() {
  const auto units = static_cast<std::uint32_t>(modules_.size());
  for (std::uint32_t unit = 0; unit < units; ++unit) {
    const ptx::Module& module = modules_[unit];
    program_.units.push_back({std::string{module.name}, module.files, module.debug_strings});
    if (std::pair{module.target, module.target_suffix} >
        std::pair{program_.target, program_.target_suffix}) {
      program_.target = module.target;
      program_.target_suffix = module.target_suffix;
    }
    for (const ptx::Variable& variable : module.variables) offer(unit, variable);
    for (const ptx::Function& function : module.functions) offer(unit, function);
  }
  for (std::uint32_t unit = 0; unit < units; ++unit) define(unit);
  for (std::uint32_t unit = 0; unit < units; ++unit) import(unit);
  for (const Initialiser& initialiser : initialisers_) relocate(initialiser);

  for (std::uint32_t index = 0; index < definitions_.size(); ++index) {
    FunctionBuilder{*this, definitions_[index].unit, index}.run();
  }
  KernelPlanner planner{program_};
  for (std::uint32_t index = 0; index < definitions_.size(); ++index) {
    const auto& [unit, syntax] = definitions_[index];
    if (syntax->is_kernel) planner.add(modules_[unit], *syntax, index);
  }
}

/// Chooses among the definitions of an exported name: a strong one, else the first weak one.
template <class Syntax>
void Linker::offer(std::uint32_t unit, const Syntax& syntax) {
  if (!is_definition(syntax) || !is_exported(syntax)) return;
  const Export offered{&syntax, syntax.linkage == ptx::Linkage::weak, {}};
  const auto [entry, is_first] = exports_.insert(syntax.name, offered);
  if (is_first || offered.is_weak) return;
  if (!entry.is_weak) {
    fail(unit, syntax.line, fmt::format("'{}' is defined twice", syntax.name),
         modules_.size() > 1 ? PtxError::Kind::link : PtxError::Kind::invalid);
  }
  entry = offered;
}

template <class Syntax, class Define>
void Linker::bind(std::uint32_t unit, Syntax& syntax, Define&& define) {
  Entity& entity = names_[unit][syntax.name];
  if (!is_definition(syntax)) return;
  Export* const exported = is_exported(syntax) ? &exports_[syntax.name] : nullptr;
  if (exported != nullptr && exported->syntax != &syntax) return;
  if (entity.kind != Entity::Kind::undefined) {
    fail(unit, syntax.line, fmt::format("'{}' is defined twice", syntax.name));
  }
  entity = define();
  if (exported != nullptr) exported->entity = entity;
}

void Linker::define(std::uint32_t unit) {
  for (ptx::Variable& variable : modules_[unit].variables) {
    declarations_[unit][variable.name] = &variable;
    bind(unit, variable, [&] { return Entity{Entity::Kind::symbol, add_symbol(unit, variable)}; });
  }
  for (ptx::Function& function : modules_[unit].functions) {
    bind(unit, function, [&] {
      define_inner_symbols(unit, function);
      definitions_.push_back({unit, &function});
      program_.functions.emplace_back();
      return Entity{Entity::Kind::function, static_cast<std::uint32_t>(definitions_.size() - 1)};
    });
  }
}

/// An initialiser there may name a variable that the function has declared before it.
void Linker::define_inner_symbols(std::uint32_t unit, ptx::Function& function) {
  std::unordered_map<std::string_view, std::uint32_t> earlier;
  for (ptx::Variable& variable : function.variables) {
    const Space space = variable.space;
    if (space != Space::global && space != Space::constant && space != Space::shared) continue;
    earlier[variable.name] = inner_symbols_[&variable] = add_symbol(unit, variable);
    for (const ptx::Relocation& relocation : variable.relocations) {
      const auto target = earlier.find(relocation.symbol);
      if (target == earlier.end()) continue;
      inner_targets_[&relocation] = {Entity::Kind::symbol, target->second};
    }
  }
}

void Linker::import(std::uint32_t unit) {
  for (auto& [name, entity] : names_[unit]) {
    const Export* exported = entity.kind == Entity::Kind::undefined ? exports_.find(name) : nullptr;
    if (exported != nullptr) entity = exported->entity;
  }
  for (const ptx::Alias& alias : modules_[unit].aliases) {
    const Entity* const target = find(unit, alias.target);
    if (target == nullptr || target->kind != Entity::Kind::function) {
      fail(unit, alias.line, fmt::format("'{}' is no defined function", alias.target));
    }
    const Entity function = *target;
    names_[unit][alias.name] = function;
  }
}

std::uint32_t Linker::add_symbol(std::uint32_t unit, ptx::Variable& variable) {
  const auto index = static_cast<std::uint32_t>(program_.symbols.size());
  Symbol& symbol = program_.symbols.emplace_back();
  symbol.name = variable.name;
  symbol.space = variable.space;
  symbol.size = variable.size;
  symbol.alignment = variable.alignment;
  symbol.is_dynamic = variable.linkage == ptx::Linkage::external;
  if (variable.space == Space::shared) return index;

  symbol.initial = std::move(variable.initial);
  symbol.variable = program_.variables.size();
  program_.variables.push_back({symbol.name, symbol.variable, symbol.space, symbol.size,
                                symbol.alignment, variable.managed});
  if (is_exported(variable)) program_.variable_names.erase(symbol.name);
  program_.variable_names.emplace(symbol.name, symbol.variable);
  initialisers_.push_back({unit, index, &variable});
  return index;
}

void Linker::relocate(const Initialiser& initialiser) {
  const auto& [unit, symbol, variable] = initialiser;
  for (const ptx::Relocation& from : variable->relocations) {
    const auto inner = inner_targets_.find(&from);
    const Entity* const target =
        inner != inner_targets_.end() ? &inner->second : find(unit, from.symbol);
    if (target == nullptr || target->kind == Entity::Kind::undefined) {
      fail(unit, variable->line, fmt::format("'{}' is not defined", from.symbol),
           target == nullptr ? PtxError::Kind::invalid : PtxError::Kind::link);
    }
    Symbol::Relocation to{from.offset, from.size, from.shift, 0, from.addend};
    if (target->kind == Entity::Kind::function) {
      program_.functions[target->index].is_address_taken = true;
      to.addend += function_address(target->index);
    } else if (program_.symbols[target->index].space == Space::shared) {
      fail(unit, variable->line, "an initialiser cannot hold the address of shared memory");
    } else {
      to.symbol = target->index;
    }
    program_.symbols[symbol].relocations.push_back(to);
  }
}

const Entity* Linker::find(std::uint32_t unit, std::string_view name) const {
  return names_[unit].find(name);
}

const ptx::Variable* Linker::declaration_of(std::uint32_t unit, std::string_view name) const {
  const auto* const found = declarations_[unit].find(name);
  return found != nullptr ? *found : nullptr;
}

void Linker::fail(std::uint32_t unit, std::uint32_t line, std::string_view message,
                  PtxError::Kind kind) const {
  throw PtxError{modules_[unit].name, line, message, kind};
}

}  // namespace cujit::sim::ir
