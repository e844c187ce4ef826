#pragma once

#include <string>
#include <vector>

#include <cujit/program.hpp>

namespace cujit::detail {

/// A program with the user's headers that it may include, made independent of the disk.
/// For `cujit embed`.
struct Bundle {
  struct File {
    std::string name;
    std::string text;
  };

  /// The source, then the headers for `add_header`. No name tells where the tree was.
  std::vector<File> files{};
  /// The absolute paths of the files that were read.
  std::vector<std::string> paths{};
  /// False if a macro may name a header that is not here.
  bool is_complete = true;
  /// True if a name that a macro makes means several files, which `files` cannot express.
  bool is_ambiguous = false;
};

/// `program` comes from a file and has no headers in memory. Needs no NVRTC.
CUJIT_API Bundle bundle(const Program& program, const CompileOptions& options,
                        SourceLocation at = {});

}  // namespace cujit::detail
