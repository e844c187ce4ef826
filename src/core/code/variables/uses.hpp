#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <cujit/binary.hpp>

#include "core/order/touch.hpp"

namespace cujit::detail {

/// A module's variables that the host or a kernel can write, and what each kernel does with them.
/// All names are lowered.
struct VariableUses {
  struct Variable {
    std::string name;
    bool is_constant = false;       ///< In constant memory, which only the host writes.
    bool holds_an_address = false;  ///< From the start.
    std::string shape{};            ///< Its declaration, without its name and its value.
  };

  struct Use {
    std::size_t variable;
    Access access;
  };

  struct Kernel {
    std::vector<Use> uses;
    /// Whether it calls through a pointer or makes one, as virtual functions do too.
    bool has_function_pointers = false;
  };

  static VariableUses of(const Binary& binary);
  /// The texts are those of one module. The variables in `read_only` are left out.
  static VariableUses of_ptx(const std::vector<std::string_view>& texts,
                             const std::unordered_set<std::string_view>& read_only = {});
  /// Only the variables, from the ELF symbol table. None for any other image.
  static VariableUses of_cubin(std::string_view image);

  std::vector<Variable> variables;
  /// Empty if there are no variables.
  std::unordered_map<std::string, Kernel> kernels;
  /// If not, any kernel may use any variable, and there may be more variables.
  bool is_complete = false;
};

/// A lowered name without the hashes that differ between compiles of one source.
std::string stable_name(std::string_view lowered);

}  // namespace cujit::detail
