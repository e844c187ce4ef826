#include "compile/scan/include_graph.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include <cujit/error.hpp>

#include "compile/per_process.hpp"
#include "compile/scan/macro_table.hpp"
#include "compile/standard_headers.hpp"
#include "compile/text.hpp"
#include "platform/file.hpp"

namespace cujit::detail {
namespace {

using Origin = SourceFile::Origin;
using platform::join_path;
using platform::parent_path;
using Text = std::shared_ptr<const SourceText>;

/// A header that cannot be used is an error only if the compiler really includes it.
Text failing_header(std::string reason) {
  std::replace_if(reason.begin(), reason.end(), [](char c) { return c == '\n' || c == '"'; }, ' ');
  return SourceText::read("#error \"" + reason + "\"\n");
}

Text read_header(const std::string& path) {
  std::string why_not;
  const auto bytes = platform::read_file(path, why_not);
  if (!bytes) return failing_header("cannot read " + path + ": " + why_not);
  try {
    return SourceText::read(decode_text(*bytes, path));
  } catch (const ArgumentError& error) {
    return failing_header(error.what());
  }
}

/// A toolkit does not change while a process runs, so it is read once.
class ToolkitFiles {
 public:
  Text text(const std::string& path) {
    const std::lock_guard lock{mutex_};
    Text& known = texts_[path];
    if (!known) known = read_header(path);
    return known;
  }

  bool has_entry(const std::string& folder, const std::string& name) {
    const std::lock_guard lock{mutex_};
    const auto [entry, is_new] = listings_.try_emplace(folder);
    if (is_new) entry->second = platform::list_folder(folder);
    return std::binary_search(entry->second.begin(), entry->second.end(), name);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Text> texts_;
  std::map<std::string, std::vector<std::string>> listings_;
};

/// Resolves "." and ".." in the name of a header in memory.
std::string without_dots(std::string_view path) {
  std::string result = path.starts_with('/') ? "/" : "";
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part == ".." && !result.empty() && !result.ends_with("..")) {
      result = parent_path(result);
    } else if (part != "." && !part.empty()) {
      result = join_path(result, part);
    }
  }
  return result;
}

Text command_line_text(const Flags& flags) {
  // libcu++'s wrapper is the one toolkit macro through which users' code probes for headers.
  constexpr std::string_view known = "#define _CCCL_HAS_INCLUDE(x) __has_include(x)\n";
  static const auto& plain = *new Text{SourceText::read(std::string{known})};
  if (flags.defines.empty() && flags.pre_includes.empty()) return plain;
  std::string text;
  for (const std::string& header : flags.pre_includes) text += "#include \"" + header + "\"\n";
  text += known;
  for (const Define& define : flags.defines) {
    text += "#define " + define.name + ' ' + define.value + " \n";
  }
  return SourceText::read(std::move(text));
}

class Scanner {
 public:
  Scanner(const ProgramData& program, const Flags& flags,
          const std::vector<std::string>& toolkit_dirs, Depth depth)
      : program_{program}, flags_{flags}, toolkit_dirs_{toolkit_dirs} {
    graph_.has_toolkit_files = depth == Depth::all_files;
  }

  IncludeGraph run() {
    graph_.files.push_back({Origin::command_line, "<command line>", command_line_text(flags_)});
    graph_.files.push_back({Origin::program, program_.name, program_.source});
    follow_new_files();
    if (graph_.skips_toolkit) {
      look_for_namesakes();
      follow_new_files();
    }
    for (const auto& [spelling, target] : unchanged_) {
      const auto alias = graph_.aliases.find(spelling);
      graph_.needs_disk |= alias != graph_.aliases.end() && alias->second != target;
    }
    return std::move(graph_);
  }

  /// Whether a toolkit header that was not read could include one of the user's for its own.
  bool toolkit_may_be_shadowed() const { return toolkit_may_be_shadowed_; }

 private:
  /// A header that a macro names may define more macros, which may name more headers.
  void follow_new_files() {
    while (files_followed_ < graph_.files.size()) {
      while (files_followed_ < graph_.files.size()) follow_references(files_followed_++);
      follow_macros();
    }
  }

  void look_for_namesakes() {
    for (const auto& [name, text] : program_.headers) {
      toolkit_may_be_shadowed_ |= toolkit_has(parent_path(name), name.substr(name.rfind('/') + 1));
      add_stand_in(name);
    }
    for (const std::string& folder : flags_.include_dirs) {
      if (is_toolkit_dir(folder)) continue;
      const std::vector<std::string> names = platform::list_folder(folder);
      toolkit_may_be_shadowed_ |= has_shadowing_file(folder, "", names);
      for (const std::string& name : names) add_stand_in(name);
    }
  }

  /// A compile in which the toolkit asks for a standard header is repeated with the toolkit read.
  /// A hit does not read it, so the key covers the user's version of that header in any case.
  void add_stand_in(const std::string& name) {
    if (!standard_header(name)) return;
    graph_.stand_ins.emplace(name, resolve({name, true}, IncludeGraph::command_line, false));
  }

  bool toolkit_has(const std::string& subfolder, const std::string& name) const {
    return std::any_of(toolkit_dirs_.begin(), toolkit_dirs_.end(), [&](const std::string& folder) {
      return toolkit_.has_entry(join_path(folder, subfolder), name);
    });
  }

  /// Descends only into folders that the toolkit has too.
  bool has_shadowing_file(const std::string& root, const std::string& subfolder,
                          const std::vector<std::string>& names) const {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
      if (!toolkit_has(subfolder, name)) return false;
      const std::string inner = join_path(subfolder, name);
      const std::string path = join_path(root, inner);
      return platform::is_file(path) ||
             has_shadowing_file(root, inner, platform::list_folder(path));
    });
  }

  bool is_toolkit_dir(const std::string& folder) const {
    const auto [known, is_new] = toolkit_verdicts_.try_emplace(folder);
    if (is_new) {
      known->second = std::find(toolkit_dirs_.begin(), toolkit_dirs_.end(),
                                platform::real_path(folder)) != toolkit_dirs_.end();
    }
    return known->second;
  }

  void follow_references(std::size_t index) {
    const Text source = graph_.files[index].source;
    if (graph_.files[index].is_users()) {
      graph_.uses_time |= source->uses_time;
      graph_.uses_file_name |= source->uses_file_name;
    }
    for (const Reference& reference : source->references) {
      const FileIndex target = resolve(reference.header, index, reference.is_next);
      graph_.files[index].targets.push_back(target);
      if (target < 0) unchanged_.emplace(reference.header.spelling, target);
    }
  }

  void follow_macros() {
    const std::size_t count = graph_.files.size();
    if (std::all_of(graph_.files.begin(), graph_.files.end(), [](const SourceFile& file) {
          return file.source->computed_includes.empty() && file.source->conditions.empty();
        })) {
      return;
    }
    for (; files_in_table_ < count; ++files_in_table_) {
      macros_.add(*graph_.files[files_in_table_].source);
    }
    graph_.knows_includes = true;
    for (std::size_t index = 0; index < count; ++index) {
      const Text source = graph_.files[index].source;
      graph_.files[index].computed.clear();
      for (const std::string& text : source->computed_includes) {
        const NamedHeaders named = macros_.included_by(text);
        graph_.knows_includes &= named.is_complete;
        add_aliases(named, index);
      }
      for (const std::string& text : source->conditions) {
        const NamedHeaders named = macros_.probed_by(text);
        graph_.is_certain &= named.is_complete;
        add_aliases(named, index);
      }
    }
  }

  void add_aliases(const NamedHeaders& named, std::size_t includer) {
    for (const HeaderName& header : named.headers) {
      const FileIndex target = resolve(header, includer, false);
      graph_.files[includer].computed.push_back(target);
      if (graph_.files[includer].is_users()) graph_.made_names.insert(header.spelling);
      // NVRTC opens an absolute path by itself, so a wrong guess at one would not be an error.
      graph_.is_certain &= named.is_complete || !platform::is_absolute(header.spelling);
      if (target < 0) {
        unchanged_.emplace(header.spelling, target);
      } else if (graph_.aliases.emplace(header.spelling, target).first->second != target) {
        graph_.needs_disk = true;
      }
    }
  }

  FileIndex resolve(const HeaderName& header, std::size_t includer_index, bool is_next) {
    // Copied, since finding a file adds to the vector.
    const Origin origin = graph_.files[includer_index].origin;
    const std::string beside = parent_path(graph_.files[includer_index].path);
    const std::size_t first = is_next ? graph_.files[includer_index].next_folder : 0;
    const std::string& name = header.spelling;
    const bool looks_beside = !header.is_angled && !is_next && flags_.searches_includers_folder;

    FileIndex found = absent;
    const auto is_found = [&](FileIndex result) { return (found = result) != absent; };
    if (origin == Origin::standard && !header.is_angled) return in_standard(name);
    if (looks_beside && origin == Origin::memory && is_found(in_memory(join_path(beside, name)))) {
      return found;
    }
    // The toolkit's own "helpers.h" is never the user's.
    if (looks_beside && origin == Origin::toolkit &&
        is_found(on_disk(join_path(beside, name), true, 0))) {
      return found;
    }
    if (!is_next && is_found(in_memory(name))) return found;
    if (platform::is_absolute(name)) return on_disk(name, false, 0);
    if (looks_beside && origin != Origin::toolkit &&
        is_found(on_disk(join_path(origin == Origin::disk ? beside : program_.folder, name), false,
                         0))) {
      return found;
    }

    std::size_t position = 0;
    for (const std::string& folder : flags_.include_dirs) {
      if (position++ < first) continue;
      if (is_found(on_disk(join_path(folder, name), is_toolkit_dir(folder), position)))
        return found;
    }
    if (is_found(in_standard(name))) return found;
    for (const std::string& folder : toolkit_dirs_) {
      if (position++ < first) continue;
      if (is_found(on_disk(join_path(folder, name), true, position))) return found;
    }
    return absent;
  }

  FileIndex add_once(Origin origin, const std::string& path, const Text& text) {
    const auto [entry, is_new] =
        by_name_.try_emplace({origin, path}, static_cast<FileIndex>(graph_.files.size()));
    if (is_new) graph_.files.push_back({origin, path, text});
    return entry->second;
  }

  FileIndex in_memory(const std::string& name) {
    if (program_.headers.empty()) return absent;
    auto header = program_.headers.find(name);
    if (header == program_.headers.end()) header = program_.headers.find(without_dots(name));
    if (header == program_.headers.end()) return absent;
    return add_once(Origin::memory, header->first, header->second);
  }

  FileIndex in_standard(const std::string& name) {
    const Text text = standard_header(name);
    return text ? add_once(Origin::standard, '<' + name + '>', text) : absent;
  }

  FileIndex on_disk(const std::string& path, bool is_toolkit, std::size_t next_folder) {
    const auto [by_path, is_new_path] = by_name_.try_emplace({Origin::disk, path}, absent);
    if (is_new_path) by_path->second = open(path, is_toolkit, next_folder);
    return by_path->second;
  }

  FileIndex open(const std::string& path, bool is_toolkit, std::size_t next_folder) {
    const auto status = platform::file_status(path);
    if (!status || status->is_folder) return absent;
    if (is_toolkit && !graph_.has_toolkit_files) {
      graph_.skips_toolkit = true;
      return left_to_nvrtc;
    }
    // `#pragma once` must see one file, however it was reached.
    const auto [known, is_new] = by_identity_.try_emplace(
        {status->device, status->index}, static_cast<FileIndex>(graph_.files.size()));
    if (is_new) {
      graph_.files.push_back({.origin = is_toolkit ? Origin::toolkit : Origin::disk,
                              .path = path,
                              .source = is_toolkit ? toolkit_.text(path) : read_header(path),
                              .next_folder = next_folder});
    } else if (const SourceFile& file = graph_[known->second];
               !is_toolkit &&
               (!file.source->references.empty() || !file.source->computed_includes.empty())) {
      // Through a link in another folder, its own includes may mean other files.
      graph_.is_certain &= real_folder(path) == real_folder(file.path);
    }
    return known->second;
  }

  static std::string real_folder(const std::string& path) {
    return platform::real_path(join_path(parent_path(path), "."));
  }

  const ProgramData& program_;
  const Flags& flags_;
  const std::vector<std::string>& toolkit_dirs_;
  ToolkitFiles& toolkit_ = per_process<ToolkitFiles>();
  IncludeGraph graph_;
  MacroTable macros_;
  std::size_t files_in_table_ = 0;
  std::size_t files_followed_ = 0;
  bool toolkit_may_be_shadowed_ = false;
  std::map<std::pair<Origin, std::string>, FileIndex> by_name_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, FileIndex> by_identity_;
  std::set<std::pair<std::string, FileIndex>> unchanged_;  // Spellings that are not rewritten.
  mutable std::map<std::string, bool> toolkit_verdicts_;
};

}  // namespace

Digest IncludeGraph::digest() const {
  Writer writer;
  writer.bytes.reserve(64 * files.size());
  for (const SourceFile& file : files) writer(file.source->digest, file.targets, file.computed);
  for (const auto& [name, file] : stand_ins) writer(name, file);
  return digest_of_bytes(writer(has_toolkit_files, needs_disk).bytes);
}

bool IncludeGraph::covers(const IncludeGraph& other) const {
  if (!std::ranges::includes(made_names, other.made_names)) return false;
  std::set<std::pair<std::string_view, Digest>> known;
  for (const SourceFile& file : files) known.emplace(file.path, file.source->digest);
  return std::all_of(other.files.begin(), other.files.end(), [&](const SourceFile& file) {
    return !file.is_users() || known.contains({file.path, file.source->digest});
  });
}

bool IncludeGraph::captures_include_in(const IncludeGraph& whole) const {
  for (const SourceFile& file : whole.files) {
    if (file.origin != Origin::toolkit) continue;
    for (std::size_t i = 0; i < file.targets.size(); ++i) {
      const auto alias = aliases.find(file.source->references[i].header.spelling);
      const FileIndex meant = file.targets[i];
      if (alias != aliases.end() &&
          (meant < 0 || whole[meant].path != (*this)[alias->second].path)) {
        return true;
      }
    }
  }
  return false;
}

IncludeGraph scan_includes(const ProgramData& program, const Flags& flags,
                           const std::vector<std::string>& toolkit_dirs, Depth depth) {
  Scanner scanner{program, flags, toolkit_dirs, depth};
  IncludeGraph graph = scanner.run();
  if (!scanner.toolkit_may_be_shadowed()) return graph;
  return Scanner{program, flags, toolkit_dirs, Depth::all_files}.run();
}

}  // namespace cujit::detail
