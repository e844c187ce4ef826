#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ir/program.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

/// What a name inside a function stands for.
struct Binding {
  enum class Kind : std::uint8_t {
    reg,
    frame,         ///< A `.local` or `.param` variable at `place` in the stack frame.
    kernel_param,  ///< At `place` in the launch's parameters.
    symbol,        ///< `Program::symbols[place]`
    label,         ///< `Function::blocks[place]`
    table,         ///< `.branchtargets`
  };

  Kind kind = Kind::reg;
  std::uint32_t place = 0;
  const ptx::Variable* variable = nullptr;
  const ptx::BranchTargets* targets = nullptr;
};

/// The nested blocks of a function, and the names that each declares.
class Scopes {
 public:
  struct Found {
    const Binding* binding = nullptr;  ///< Null if the name is not declared here.
    std::uint32_t member = 0;          ///< The 7 of `%r7`, for a range of registers.
  };

  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }

  /// False if the innermost block has that name already.
  bool declare(std::string_view name, const Binding& binding);
  [[nodiscard]] Found find(std::string_view name) const;

 private:
  struct Scope {
    std::unordered_map<std::string_view, Binding> names;
    std::unordered_map<std::string_view, Binding> ranges;
  };

  std::vector<Scope> scopes_;
};

}  // namespace cujit::sim::ir
