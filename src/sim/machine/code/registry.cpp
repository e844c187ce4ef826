#include "sim/machine/code/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/exec/fault.hpp"
#include "sim/machine/code/stored_ptx.hpp"
#include "sim/machine/machine.hpp"
#include "sim/origin/origin.hpp"

namespace cujit::sim::machine {
namespace {

/// The program never holds it, so it cannot leak it.
Library& own_library(const Image& image) {
  Library& library = Library::create(image);
  notify(&MachineObserver::unpublished, library);
  return library;
}

using Symbol = Registry::Symbol;

Library& make_stand_in(const Symbol& symbol) {
  const std::string definition =
      symbol.kind == Symbol::Kind::kernel
          ? fmt::format(".entry {}() {{ ret; }}", symbol.name)
          : fmt::format(".global {} .align 256 .b8 {}[{}];",
                        symbol.kind == Symbol::Kind::managed ? ".attribute(.managed)" : "",
                        symbol.name, std::max<std::size_t>(symbol.size, 1));
  const std::string text = fmt::format(".version 9.0\n.target sm_{}\n.address_size 64\n{}\n",
                                       Machine::get().device(0).arch(), definition);
  return own_library(Image{PtxSource{text}});
}

/// Returns whether the program may go on with it.
bool admit_stand_in(Symbol& symbol) {
  const bool strict = !Machine::get().config.skip_missing;
  if (strict) ledger().fail_run();
  if (std::exchange(symbol.was_warned_of, true)) return !strict;
  constexpr std::size_t longest = 200;
  std::string name = demangle(symbol.name);
  if (name.size() > longest) name.replace(longest, std::string::npos, "...");
  const char* outcome = strict                                ? ""
                        : symbol.kind == Symbol::Kind::kernel ? ", so its launches are skipped"
                                                              : ", so it starts as zeros";
  tell_user(fmt::format(
      "no PTX for {}{}. Build it from clean with `cujit build -- COMMAND`, or pass the output of "
      "`nvcc -ptx` with --ptx{}",
      name, outcome, strict ? ". To size memory only, use --skip-missing without --check" : ""));
  return !strict;
}

/// Programs often ignore a launch's error, so unusable PTX is also told of, and fails the run.
template <class Step>
decltype(auto) telling_of_bad_ptx(const Step& step) try {
  return step();
} catch (const Failure& failure) {
  static auto& told = *new std::set<std::string>;
  if (*failure.what() != '\0' && told.insert(failure.what()).second) {
    tell_user(failure.what());
    ledger().fail_run();
  }
  throw;
}

std::span<const std::string> names_of(Registry::Unit& unit) {
  if (unit.names.size() != 2 * unit.symbols.size()) {
    unit.names.clear();
    for (const Symbol& symbol : unit.symbols)
      unit.names.insert(unit.names.end(), {matching_name(symbol.name), symbol.name});
  }
  return unit.names;
}

std::shared_ptr<Library> stored_library(const void* identity) {
  const unsigned arch = Machine::get().all_devices.front().arch();
  const auto image = load_stored_ptx(identity, arch);
  if (!image) return nullptr;
  Library& library = own_library(*image);
  // A project picks its targets, but a user who picks no card has not asked whether they suit it.
  if (!Target{image->target(), image->target_suffix()}.runs_on(arch) &&
      !Machine::get().config.is_profile_chosen) {
    library.suits_any_device = true;
    static bool was_told = false;
    if (!std::exchange(was_told, true)) {
      tell_user(
          fmt::format("running code for sm_{} on the default sm_{} device, which a GPU would "
                      "refuse; choose a --profile that suits it, for clusters and tensor maps too",
                      image->target(), arch));
    }
  }
  return library.share();
}

/// Returns whether `cujit build` stored the symbol's code.
bool resolve_as_stored(Symbol& symbol) {
  auto& stored = symbol.unit->stored;
  if (!stored) stored = telling_of_bad_ptx([&] { return stored_library(symbol.unit->identity); });
  Library* library = stored->get();
  if (library == nullptr || (library->image.find_kernel(symbol.name) == nullptr &&
                             library->image.find_variable(symbol.name) == nullptr)) {
    return false;
  }
  symbol.library = library;
  symbol.name_in_library = symbol.name;
  return true;
}

Module& module_of(const Symbol& symbol) {
  return telling_of_bad_ptx(
      [&]() -> Module& { return symbol.library->module_in(Context::current()); });
}

}  // namespace

Registry& Registry::get() {
  static auto& only = *new Registry;
  return only;
}

void Registry::add(Unit& unit, Symbol symbol) {
  symbol.unit = &unit;
  by_host_.emplace(symbol.host, &unit.symbols.emplace_back(symbol));
}

void Registry::build_early(Unit& unit) try {
  if (!unit.stored) unit.stored = stored_library(unit.identity);
  if (!ptx_) ptx_ = load_ptx_units(Machine::get().config.ptx_files);
} catch (const Failure&) {
  return;  // Its first use fails in the same way, and tells the program.
}

void Registry::remove(Unit& unit) {
  const auto forget = [&](const void* host) {
    for (auto [entry, end] = by_host_.equal_range(host); entry != end;) {
      entry = entry->second->unit == &unit ? by_host_.erase(entry) : std::next(entry);
    }
  };
  for (const Symbol& symbol : unit.symbols) {
    forget(symbol.host);
    if (symbol.kind == Symbol::Kind::managed) forget(*static_cast<void**>(symbol.host));
  }
  const auto libraries = std::move(unit.libraries);
  const auto stored = unit.stored.value_or(nullptr);
  units_.remove_if([&](const Unit& other) { return &other == &unit; });
  for (const auto& [ptx, library] : libraries) library->abandon();
  if (stored) stored->abandon();
}

Symbol* Registry::find(const void* host, bool as_kernel) {
  // A template's instance is announced by every unit that uses it, and any of them will do.
  const auto entry = by_host_.find(host);
  if (entry == by_host_.end()) return nullptr;
  Symbol& symbol = *entry->second;
  return (symbol.kind == Symbol::Kind::kernel) == as_kernel ? &resolve(symbol) : nullptr;
}

const PtxUnit* Registry::ptx_of(const Symbol& symbol, const std::string& name,
                                std::span<const PtxUnit> files) {
  if (files.empty()) return nullptr;
  const auto siblings = names_of(*symbol.unit);
  const PtxUnit* ptx = unit_defining(files, name, siblings);
  if (ptx == nullptr) return nullptr;
  const std::string matching = matching_name(symbol.name);
  for (Unit& unit : units_) {
    const auto names = names_of(unit);
    std::size_t index = 0;
    for (const Symbol& other : unit.symbols) {
      if (names[2 * index++] != matching || other.host == symbol.host) continue;
      if (&unit != symbol.unit) {
        if (belongs_to_other(files, *ptx, matching, siblings, names)) return nullptr;
      } else if (name != symbol.name && std::string_view{other.name} != symbol.name) {
        refuse_shared_name(symbol.name, *ptx);
      }
    }
  }
  return ptx;
}

Symbol& Registry::resolve(Symbol& symbol) {
  if (symbol.library != nullptr || resolve_as_stored(symbol)) return symbol;
  Unit& unit = *symbol.unit;
  std::string name;
  const PtxUnit* ptx = telling_of_bad_ptx([&] {
    if (!ptx_) ptx_ = load_ptx_units(Machine::get().config.ptx_files);
    name = lookup_name(*ptx_, symbol.name);
    return ptx_of(symbol, name, *ptx_);
  });
  if (ptx == nullptr) {
    symbol.library = &make_stand_in(symbol);
    symbol.name_in_library = symbol.name;
    symbol.is_stand_in = true;
    for (const KernelInfo& kernel : symbol.library->image.kernels()) stand_ins_.insert(&kernel);
    return symbol;
  }
  auto& library = unit.libraries[ptx];
  if (!library) library = own_library(ptx->image).share();
  symbol.library = library.get();
  symbol.name_in_library = ptx->symbols.at(name).c_str();
  return symbol;
}

LibraryKernel* Registry::kernel(const void* host) {
  const Symbol* symbol = find(host, true);
  return symbol != nullptr ? &symbol->library->kernel(symbol->name_in_library) : nullptr;
}

Function& Registry::function(const void* host) {
  if (Symbol* symbol = find(host, true))
    return module_of(*symbol).function(symbol->name_in_library);
  return Function::resolve(static_cast<CUfunction>(const_cast<void*>(host)));
}

Function& Registry::function_to_launch(const void* host) {
  Function& found = function(host);
  if (!is_stand_in(found.info)) return found;
  Symbol* symbol = find(host, true);
  // The program may have turned its host function into a handle.
  if (symbol == nullptr) symbol = find(host_function(found.handle()), true);
  if (symbol == nullptr || admit_stand_in(*symbol)) return found;
  notify(&MachineObserver::launch_refused, found.info.name);
  fail(CUDA_ERROR_NO_BINARY_FOR_GPU);
}

void* Registry::host_function(CUfunction function) {
  const KernelInfo& info = Function::resolve(function).info;
  for (const auto& [host, symbol] : by_host_) {
    const Library* library = symbol->library;
    if (library && library->image.find_kernel(symbol->name_in_library) == &info)
      return symbol->host;
  }
  return function;
}

const Allocation* Registry::variable(const void* host) {
  Symbol* symbol = find(host, false);
  if (symbol == nullptr) return nullptr;
  require(!symbol->is_stand_in || admit_stand_in(*symbol), CUDA_ERROR_NO_BINARY_FOR_GPU);
  return &module_of(*symbol).variable(symbol->name_in_library);
}

void Registry::bind_managed_variables(Unit& unit) {
  for (Symbol& symbol : unit.symbols) {
    if (symbol.kind != Symbol::Kind::managed) continue;
    // There is no way to tell the program of a failure here.
    if (resolve(symbol).is_stand_in) admit_stand_in(symbol);
    auto* memory = reinterpret_cast<void*>(module_of(symbol).variable(symbol.name_in_library).base);
    *static_cast<void**>(symbol.host) = memory;
    if (!by_host_.contains(memory)) by_host_.emplace(memory, &symbol);
  }
}

}  // namespace cujit::sim::machine
