#pragma once

#include <cstdint>

#include "sim/support/open_file.hpp"

namespace cujit::sim {

/// Where cujit's cache is; empty if there is no home.
std::string cache_folder();

/// A store of files, each at `shard_of(name)/name`, that hold code which will run. So one that
/// another user could have written to is neither read nor written. Any number of threads and
/// processes may use it.
class PrivateFolder {
 public:
  explicit PrivateFolder(const std::string& path);
  /// Creates it first, if it is missing.
  static PrivateFolder made(const std::string& path);
  static std::string shard_of(const std::string& name);

  /// Counts as a use of the file.
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  /// Above `most_bytes`, the files that were used longest ago go.
  [[nodiscard]] bool write(const std::string& path, std::string_view bytes,
                           std::uint64_t most_bytes) const;
  [[nodiscard]] std::vector<std::string> names_in(const std::string& shard) const;

 private:
  OpenFile folder_;
};

}  // namespace cujit::sim
