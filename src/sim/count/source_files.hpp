#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "sim/ir/program.hpp"

namespace cujit::sim::count {

/// A file that a program's line information names.
struct SourceFile {
  enum class Kind : std::uint8_t {
    users,
    textless,  ///< The user's, but there is nothing to show.
    toolkits,  ///< Or one of the standard headers that the library supplies.
  };

  Kind kind = Kind::toolkits;
  std::string path;  ///< Where its text is, if anywhere.
};

/// Finds the texts behind a program's `.file` directives.
class SourceFiles {
 public:
  /// The program was built from `sources`, in a run that is `seconds` old.
  SourceFiles(const ir::Program& program, std::span<const PtxSource> sources, double seconds);

  [[nodiscard]] const SourceFile& find(std::uint32_t unit, std::uint32_t number) const;

 private:
  std::map<std::pair<std::uint32_t, std::uint32_t>, SourceFile> files_;
};

}  // namespace cujit::sim::count
