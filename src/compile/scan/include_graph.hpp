#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compile/flags.hpp"
#include "compile/program_data.hpp"

namespace cujit::detail {

/// An index into `IncludeGraph::files`, or one of the two values below.
using FileIndex = int;
inline constexpr FileIndex absent = -1;
inline constexpr FileIndex left_to_nvrtc = -2;  ///< A toolkit header that was not read.

struct SourceFile {
  enum class Origin : std::uint8_t { command_line, program, memory, disk, standard, toolkit };

  bool is_users() const { return origin != Origin::standard && origin != Origin::toolkit; }

  Origin origin;
  std::string path;  ///< What diagnostics call it.
  std::shared_ptr<const SourceText> source;
  std::vector<FileIndex> targets{};   ///< Of each of the source's references.
  std::vector<FileIndex> computed{};  ///< What its macros may include or probe.
  std::size_t next_folder = 0;        ///< Where its `#include_next` starts to look.
};

/// Every file that a compile could read, under any branch of any conditional.
struct IncludeGraph {
  /// The command line's defines and pre-includes, as source text, and the program's source.
  static constexpr FileIndex command_line = 0;
  static constexpr FileIndex program = 1;

  const SourceFile& operator[](FileIndex index) const {
    return files[static_cast<std::size_t>(index)];
  }

  /// Covers the contents and how they refer to each other, but no path.
  Digest digest() const;

  /// Whether each of the user's files in `other` is here too, with the same bytes, and each name
  /// that their macros make.
  bool covers(const IncludeGraph& other) const;

  /// Whether a toolkit header in `whole` would get one of the `aliases` instead of its own file.
  bool captures_include_in(const IncludeGraph& whole) const;

  std::vector<SourceFile> files;
  /// The names of headers that macros make in the user's files, whether or not those exist.
  std::set<std::string> made_names;
  /// The names that reach NVRTC as they were spelled, since a macro made them.
  std::map<std::string, FileIndex> aliases;
  /// The user's own standard headers, which a toolkit header that was not read may ask for.
  std::map<std::string, FileIndex> stand_ins;
  bool has_toolkit_files = false;  ///< If so, none is `left_to_nvrtc`.
  bool skips_toolkit = false;      ///< Some header is `left_to_nvrtc`.
  bool needs_disk = false;         ///< A macro-made name means different files in different places.
  bool knows_includes = true;      ///< False if a macro may name a header that is not here.
  bool is_certain = true;          ///< False if NVRTC could go astray from here without an error.
  bool uses_time = false;
  bool uses_file_name = false;
};

enum class Depth : std::uint8_t {
  users_files,  ///< The toolkit's are read too if a user's header could shadow one of them.
  all_files,
};

/// Reads the program's headers. Looks where NVRTC would: among those in memory, beside the
/// includer, and in the include folders; then among the standard headers and in the toolkit.
IncludeGraph scan_includes(const ProgramData& program, const Flags& flags,
                           const std::vector<std::string>& toolkit_dirs, Depth depth);

}  // namespace cujit::detail
