#pragma once

// The syntax tree of one PTX text. Its string views point into that text, or into
// `Module::made_names`.

#include <array>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/ptx/type.hpp"

namespace cujit::sim::ptx {

/// The value of a literal or a constant expression.
struct Number {
  enum class Kind : std::uint8_t { s64, u64, f32, f64 };

  Kind kind = Kind::s64;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::s64 || kind == Kind::u64; }
  /// Its bits as a value of `type`, or nothing if it cannot stand for one.
  [[nodiscard]] std::optional<std::uint64_t> as(Type type) const;
};

struct Operand {
  enum class Kind : std::uint8_t {
    name,  ///< `name`, `!name` or `name + number`.
    number,
    address,  ///< `[name + number]`; either may be absent. A texture's coordinates are `elements`.
    element,  ///< `name[elements[0] + number]`; either may be absent.
    vector,   ///< `{elements}`
    list,     ///< `(elements)`
    pair,     ///< `elements[0]|elements[1]`
  };

  Kind kind = Kind::name;
  bool negated = false;
  std::string_view name;
  Number number;
  std::vector<Operand> elements;
};

/// An instruction.
struct Operation {
  std::string_view mnemonic;  ///< With its modifiers: "ld.global.f32".
  std::string_view guard;
  bool guard_negated = false;
  std::vector<Operand> operands;
};

/// Part of an initialiser that holds an address.
struct Relocation {
  std::uint64_t offset = 0;
  unsigned size = 0;
  unsigned shift = 0;  ///< Low bits of the address to drop, for `0xff00(name)`.
  std::string_view symbol;
  std::uint64_t addend = 0;
};

enum class Linkage : std::uint8_t { internal, visible, weak, external };

struct Variable {
  std::string_view name;
  std::uint32_t line = 0;
  Linkage linkage = Linkage::internal;
  Space space = Space::reg;
  Type type = Type::b32;
  unsigned vector = 1;
  std::uint64_t alignment = 1;
  std::uint64_t size = 0;  ///< In bytes; 0 for `name[]`.
  std::uint64_t stride =
      0;  ///< From `name[0]` to `name[1]`, which is one element; 0 if it is no array.
  std::optional<std::uint32_t> range;  ///< The n of a register's `name<n>`.
  bool managed = false;
  std::vector<std::byte> initial;  ///< The leading bytes; the rest are zero.
  std::vector<Relocation> relocations;
};

struct Label {
  std::string_view name;
};

/// `name: .branchtargets a, b;`
struct BranchTargets {
  std::string_view name;
  std::vector<std::string_view> labels;
};

struct SourcePosition {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  friend auto operator<=>(const SourcePosition&, const SourcePosition&) = default;
};

/// `.loc`
struct Loc {
  SourcePosition position;
  std::optional<SourcePosition> inlined_at;
  std::string_view
      function_label{};  ///< With the offset, where `.debug_str` names what is inlined.
  std::uint64_t function_offset = 0;
};

struct BlockBegin {};
struct BlockEnd {};
/// A variable of `Function::variables`.
struct Declaration {
  std::size_t index = 0;
};

struct Statement {
  std::uint32_t line = 0;
  std::variant<Operation, Declaration, Label, BranchTargets, Loc, BlockBegin, BlockEnd> content;
};

struct Function {
  std::string_view name;
  std::uint32_t line = 0;
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::optional<std::array<std::uint32_t, 3>> max_threads;
  std::optional<std::array<std::uint32_t, 3>> exact_threads;
  std::uint32_t max_registers = 0;
  std::optional<std::array<std::uint32_t, 3>> exact_cluster;
  std::uint32_t max_cluster_blocks = 0;
  bool needs_cluster = false;
  bool blocks_are_clusters = false;
  std::vector<Variable> variables;
  std::vector<Statement> body;  ///< Flat: nested blocks are bracketed by BlockBegin and BlockEnd.
};

struct Alias {
  std::string_view name;
  std::string_view target;
  std::uint32_t line = 0;
};

struct Module {
  std::string_view name;
  unsigned version = 0;  ///< 87 for 8.7.
  unsigned target = 0;   ///< 90 for sm_90a.
  char target_suffix = 0;
  bool is_for_debugging = false;
  std::map<std::uint32_t, std::string> files;
  std::string debug_strings;  ///< The section `.debug_str`, and where its labels are.
  std::map<std::string_view, std::size_t> debug_labels;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<Alias> aliases;
  /// The `.reg` and `.local` variables outside any function, which PTX had before 3.0.
  std::set<std::string_view> thread_variables;
  std::forward_list<std::string> made_names;
};

/// `name` stands for `text` in errors. Throws PtxError.
Module parse(std::string_view text, std::string_view name);

}  // namespace cujit::sim::ptx
