#include "sim/count/source_files.hpp"

#include <filesystem>

#include "sim/ir/toolkit_files.hpp"
#include "sim/origin/saved_sources.hpp"

namespace cujit::sim::count {
namespace {

namespace fs = std::filesystem;

SourceFile find_source(const std::string& name, const SavedSources::Index& saved) {
  using enum SourceFile::Kind;
  std::error_code error;
  const fs::path path = fs::absolute(name, error).lexically_normal();
  const auto copy = saved.find(path);
  // Such as <cmath> and <stdin>. No tracefile can hold a name with a line break.
  if (copy == saved.end() && name.find("/<") != std::string::npos) return {toolkits, name};
  if (name.find_first_of(std::string_view{"\n\r\0", 3}) != std::string::npos) return {toolkits, {}};
  const fs::path text = copy != saved.end() ? fs::path{copy->second} : fs::path{name};
  if (!fs::is_regular_file(text, error)) return {name_in_toolkit(path) ? toolkits : textless, name};
  // One file may go by several names.
  const fs::path real = fs::canonical(text, error);
  return {name_in_toolkit(real) ? toolkits : users, real};
}

}  // namespace

SourceFiles::SourceFiles(const ir::Program& program, std::span<const PtxSource> sources,
                         double seconds) {
  const auto folder = SavedSources::chosen();
  for (std::uint32_t unit = 0; unit < program.units.size(); ++unit) {
    const auto& names = program.units[unit].files;
    if (names.empty()) continue;
    const auto saved = folder ? folder->find(sources[unit].text, seconds) : SavedSources::Index{};
    for (const auto& [number, name] : names) files_[{unit, number}] = find_source(name, saved);
  }
}

const SourceFile& SourceFiles::find(std::uint32_t unit, std::uint32_t number) const {
  static const auto& unknown = *new SourceFile;
  const auto found = files_.find({unit, number});
  return found != files_.end() ? found->second : unknown;
}

}  // namespace cujit::sim::count
