#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ir/program.hpp"
#include "sim/ptx/error.hpp"
#include "sim/ptx/syntax.hpp"
#include "text/name_map.hpp"

namespace cujit::sim::ir {

/// What a name at module scope stands for.
struct Entity {
  enum class Kind : std::uint8_t {
    symbol,     ///< `Program::symbols[index]`
    function,   ///< `Program::functions[index]`
    undefined,  ///< Declared, and defined in no source.
  };

  Kind kind = Kind::undefined;
  std::uint32_t index = 0;
};

/// Resolves the names of parsed modules and decodes them into one Program.
class Linker {
 public:
  /// Takes the variables' initial bytes out of `modules`.
  Linker(std::span<ptx::Module> modules, Program& program);

  /// Throws PtxError.
  void run();

  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const ptx::Module& module(std::uint32_t unit) const { return modules_[unit]; }
  /// The definition of `Program::functions[index]`.
  [[nodiscard]] const ptx::Function& syntax_of(std::uint32_t index) const {
    return *definitions_[index].syntax;
  }
  /// Null if `unit` does not declare `name`.
  [[nodiscard]] const Entity* find(std::uint32_t unit, std::string_view name) const;
  /// How `unit` itself declares the variable `name`, or null.
  [[nodiscard]] const ptx::Variable* declaration_of(std::uint32_t unit,
                                                    std::string_view name) const;
  /// The symbol of a `.global`, `.const` or `.shared` variable declared inside a function.
  [[nodiscard]] std::uint32_t symbol_of(const ptx::Variable& variable) const {
    return inner_symbols_.at(&variable);
  }

 private:
  struct Definition {
    std::uint32_t unit = 0;
    const ptx::Function* syntax = nullptr;
  };
  struct Export {
    const void* syntax = nullptr;
    bool is_weak = false;
    Entity entity;
  };
  struct Initialiser {
    std::uint32_t unit = 0;
    std::uint32_t symbol = 0;
    const ptx::Variable* syntax = nullptr;
  };

  template <class Syntax>
  void offer(std::uint32_t unit, const Syntax& syntax);
  template <class Syntax, class Define>
  void bind(std::uint32_t unit, Syntax& syntax, Define&& define);
  void define(std::uint32_t unit);
  void define_inner_symbols(std::uint32_t unit, ptx::Function& function);
  void import(std::uint32_t unit);
  std::uint32_t add_symbol(std::uint32_t unit, ptx::Variable& variable);
  void relocate(const Initialiser& initialiser);
  [[noreturn]] void fail(std::uint32_t unit, std::uint32_t line, std::string_view message,
                         PtxError::Kind kind = PtxError::Kind::invalid) const;

  std::span<ptx::Module> modules_;
  Program& program_;
  std::vector<Definition> definitions_;
  std::vector<Initialiser> initialisers_;
  std::vector<cujit::detail::NameMap<Entity>> names_;                       // By unit.
  std::vector<cujit::detail::NameMap<const ptx::Variable*>> declarations_;  // By unit.
  cujit::detail::NameMap<Export> exports_;
  std::unordered_map<const ptx::Variable*, std::uint32_t> inner_symbols_;
  std::unordered_map<const ptx::Relocation*, Entity> inner_targets_;
};

}  // namespace cujit::sim::ir
