#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/machine/code/module.hpp"
#include "sim/machine/code/ptx_catalog.hpp"

namespace cujit::sim::machine {

/// The kernels and variables that code compiled by nvcc announces as it is loaded. Only their names
/// are known: their code is what `cujit build` stored, or comes from the `--ptx` files. What those
/// lack gets a stand-in, which is an empty kernel or zeroed memory.
class Registry {
 public:
  /// One object file's device code.
  struct Unit;

  struct Symbol {
    enum class Kind : std::uint8_t { kernel, variable, managed };

    Kind kind;
    void* host;        ///< What the program knows it by. For `managed`, the pointer to it.
    const char* name;  ///< Mangled. It lasts as long as its unit.
    std::size_t size = 0;
    Unit* unit = nullptr;
    Library* library = nullptr;  ///< Null until it is first used.
    const char* name_in_library = nullptr;
    bool is_stand_in = false;
    bool was_warned_of = false;
  };

  struct Unit {
    const void* identity = nullptr;  ///< What it was announced with.
    /// What `cujit build` stored for it, or null; looked for when first needed.
    std::optional<std::shared_ptr<Library>> stored;
    std::list<Symbol> symbols;
    /// For each symbol, its matching name and then its name; made when first needed.
    std::vector<std::string> names;
    std::map<const PtxUnit*, std::shared_ptr<Library>> libraries;
  };

  static Registry& get();

  Unit& add_unit(const void* identity) {
    units_.emplace_back().identity = identity;
    return units_.back();
  }
  void add(Unit& unit, Symbol symbol);
  void remove(Unit& unit);
  /// Builds a unit's code without waiting for its first use, so that the coverage has it.
  void build_early(Unit& unit);

  /// The kernel whose host function this is, or null.
  LibraryKernel* kernel(const void* host);
  /// The function in the current context, for a host function or a handle.
  Function& function(const void* host);
  /// As `function`, but it warns of a stand-in, and without `--skip-missing` fails with
  /// CUDA_ERROR_NO_BINARY_FOR_GPU.
  Function& function_to_launch(const void* host);
  /// The reverse of `function`.
  void* host_function(CUfunction function);
  [[nodiscard]] bool is_stand_in(const KernelInfo& kernel) const {
    return stand_ins_.contains(&kernel);
  }

  /// A variable's memory in the current context, or null. Treats a stand-in as above.
  const Allocation* variable(const void* host);
  /// Points the host's side of the unit's managed variables at their memory.
  void bind_managed_variables(Unit& unit);

 private:
  Symbol* find(const void* host, bool as_kernel);
  Symbol& resolve(Symbol& symbol);
  /// Null if the files lack the symbol, or only have another object file's of that name.
  const PtxUnit* ptx_of(const Symbol& symbol, const std::string& name,
                        std::span<const PtxUnit> files);

  std::list<Unit> units_;
  std::unordered_multimap<const void*, Symbol*> by_host_;
  std::optional<std::vector<PtxUnit>> ptx_;
  std::set<const KernelInfo*> stand_ins_;  // They are never unloaded.
};

}  // namespace cujit::sim::machine
