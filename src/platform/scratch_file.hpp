#pragma once

#include <string>

namespace cujit::platform {

/// A private, empty file for a library that can only write to a path. It is gone afterwards.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  /// Empty if no file could be made.
  const std::string& path() const noexcept { return path_; }
  std::string read() const;

 private:
  std::string path_;
};

}  // namespace cujit::platform
