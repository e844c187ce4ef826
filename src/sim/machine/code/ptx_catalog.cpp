#include "sim/machine/code/ptx_catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <set>
#include <utility>

#include "sim/config/text_file.hpp"
#include "sim/exec/fault.hpp"
#include "sim/machine/code/image_loader.hpp"
#include "sim/machine/failure.hpp"

namespace cujit::sim::machine {
namespace {

constexpr const char* digits = "0123456789";
constexpr auto npos = std::string::npos;

/// Reads the number at `at`, and moves past it.
std::size_t take_number(const std::string& text, std::size_t& at) {
  std::size_t value = 0;
  if (at >= text.size()) return 0;
  const char* end = std::from_chars(&text[at], text.data() + text.size(), value).ptr;
  at = static_cast<std::size_t>(end - text.data());
  return value;
}

/// nvcc names a source file "HASH_LENGTH_FILE_MORE", of which only FILE is the same every time.
std::string file_of(const std::string& id) {
  std::size_t at = id.find('_') + 1;
  const std::size_t length = take_number(id, at);
  return at < id.size() ? id.substr(at + 1, length) : id;
}

/// Reduces each mangled identifier that starts with `prefix` to its file.
void reduce_identifiers(std::string& name, std::string_view prefix) {
  for (auto at = name.find(prefix); at != npos && at >= 2; at = name.find(prefix, at + 1)) {
    // The digits before the length may end another identifier. No such one is shorter than 20.
    const std::size_t start = name[at - 2] < '2' && at >= 3 ? at - 3 : at - 2;
    std::size_t after = start;
    const std::size_t length = take_number(name, after);
    if (after != at || length < prefix.size() || length > name.size() - at) continue;
    const std::string file = file_of(name.substr(at + prefix.size(), length - prefix.size()));
    name.replace(start, at + length - start, "{" + file + "}");
    at = start + file.size();
  }
}

void add_unit(std::vector<PtxUnit>& units, std::string path, std::span<const PtxSource> sources) {
  PtxUnit unit{std::move(path), std::hash<std::string_view>{}(sources[0].text),
               build_image(sources), sources.size() > 1};
  const auto add = [&](const std::string& symbol) {
    for (const std::string& key : std::set{symbol, matching_name(symbol)}) {
      if (!unit.symbols.emplace(key, symbol).second) unit.symbols[key].clear();
    }
  };
  for (const KernelInfo& kernel : unit.image.kernels()) add(kernel.name);
  for (const VariableInfo& variable : unit.image.variables()) add(variable.name);
  units.push_back(std::move(unit));
}

std::string read_ptx(const std::string& path) try {
  constexpr std::size_t most_mebibytes = 1024;
  return read_text_file(path, most_mebibytes);
} catch (const std::exception& error) {
  throw Failure{CUDA_ERROR_INVALID_PTX,
                fmt::format("--ptx '{}' cannot be read: {}", path, error.what())};
}

/// How likely `unit` is to be the PTX of an object file with these names.
std::pair<std::ptrdiff_t, std::ptrdiff_t> agreement(const PtxUnit& unit,
                                                    std::span<const std::string> names) {
  const auto in_unit = [&](const std::string& name) { return unit.symbols.contains(name); };
  return {std::ranges::count_if(names, in_unit), -std::ssize(unit.image.kernels())};
}

}  // namespace

std::string matching_name(std::string_view symbol) {
  std::string name{symbol};
  // With relocatable device code, a static symbol is "__nv_static_LENGTH__ID_NAME".
  if (constexpr std::string_view prefix = "__nv_static_"; name.starts_with(prefix)) {
    std::size_t at = prefix.size();
    const std::size_t length = take_number(name, at);
    if (length > 1 && length < name.size() && at + length + 2 < name.size()) {
      name = "{" + file_of(name.substr(at + 2, length - 1)) + "}" + name.substr(at + length + 2);
    }
  }
  reduce_identifiers(name, "_GLOBAL__N__");
  reduce_identifiers(name, "_INTERNAL_");
  // "17CUB_300001_SM_750": the length and the targets go.
  for (auto at = name.find("_SM_"); at != npos; at = name.find("_SM_", at + 1)) {
    const std::size_t version = name.find_last_not_of(digits, at - 1);
    if (at == 0 || version == npos || at - version != 7 || name[version] != '_') continue;
    name.erase(at + 4, name.find_first_not_of("0123456789_", at + 4) - (at + 4));
    const std::size_t length_end = name.find_last_of(digits, version);
    if (length_end == npos || length_end == 0) continue;
    name.erase(length_end - 1, 2);
    at -= 2;
  }
  return name;
}

std::vector<PtxUnit> load_ptx_units(std::span<const std::string> paths) try {
  std::vector<std::string> texts;
  std::vector<PtxSource> sources;
  texts.reserve(paths.size());
  for (const std::string& path : paths)
    sources.push_back({texts.emplace_back(read_ptx(path)), path});

  std::vector<PtxUnit> units;
  try {
    for (const PtxSource& source : sources) add_unit(units, std::string{source.name}, {&source, 1});
  } catch (const PtxError& error) {
    if (error.kind() != PtxError::Kind::link) throw;
    units.clear();
    add_unit(units, "the linked --ptx files", sources);
  }
  return units;
} catch (const PtxError& error) {
  throw Failure{CUDA_ERROR_INVALID_PTX, fmt::format("--ptx: {}", error.what())};
}

std::string lookup_name(std::span<const PtxUnit> units, std::string_view symbol) {
  const auto has_it = [&](const PtxUnit& unit) { return unit.symbols.contains(symbol); };
  return std::ranges::any_of(units, has_it) ? std::string{symbol} : matching_name(symbol);
}

const PtxUnit* unit_defining(std::span<const PtxUnit> units, const std::string& name,
                             std::span<const std::string> siblings) {
  const PtxUnit* best = nullptr;
  const PtxUnit* rival = nullptr;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best_score{};
  for (const PtxUnit& unit : units) {
    if (!unit.symbols.contains(name)) continue;
    const auto score = agreement(unit, siblings);
    if (best == nullptr || score > best_score) {
      best = &unit;
      best_score = score;
      rival = nullptr;
    } else if (score == best_score && unit.text_hash != best->text_hash) {
      rival = &unit;
    }
  }
  if (best != nullptr && best->symbols.at(name).empty()) refuse_shared_name(name, *best);
  if (rival == nullptr) return best;
  throw Failure{CUDA_ERROR_INVALID_PTX,
                fmt::format("{} is in both {} and {}, and their other names do not tell which is "
                            "meant; rename one, or put it in an anonymous namespace",
                            demangle(best->symbols.at(name)), best->path, rival->path)};
}

bool belongs_to_other(std::span<const PtxUnit> units, const PtxUnit& unit, const std::string& name,
                      std::span<const std::string> siblings, std::span<const std::string> others) {
  const auto agreed = agreement(unit, others);
  const auto suits_other = [&](const PtxUnit& candidate) {
    return &candidate != &unit && candidate.symbols.contains(name) &&
           agreement(candidate, others) >= agreed;
  };
  if (unit.is_linked || std::ranges::any_of(units, suits_other)) return false;
  const std::pair own{agreement(unit, siblings).first, -std::ssize(siblings)};
  const std::pair theirs{agreed.first, -std::ssize(others)};
  if (own == theirs) refuse_shared_name(name, unit);
  return theirs > own;
}

void refuse_shared_name(const std::string& name, const PtxUnit& unit) {
  throw Failure{CUDA_ERROR_INVALID_PTX,
                fmt::format("several source files have their own {}, and nothing tells which is in "
                            "{}; pass the PTX of each, made with the same command, or rename one",
                            demangle(name), unit.path)};
}

}  // namespace cujit::sim::machine
