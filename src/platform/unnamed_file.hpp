#pragma once

#include <memory>
#include <string>

#include <cujit/detail/function.hpp>

namespace cujit::platform {

/// A large temporary file that has no name in any folder, so it goes when its process does.
class UnnamedFile {
 public:
  /// Has `write` create a file at a private path, and takes it over. Null if `write` returns false
  /// or there is no place for it.
  static std::unique_ptr<UnnamedFile> create(
      const detail::Function<bool(const std::string& path)>& write);

  /// Removes what a `create` in this process, or in one that has died, has not finished.
  static void remove_unfinished();

  explicit UnnamedFile(int handle) : handle_{handle} {}
  UnnamedFile(const UnnamedFile&) = delete;
  UnnamedFile& operator=(const UnnamedFile&) = delete;
  ~UnnamedFile();

  /// A path by which this process can read it.
  std::string path() const;

 private:
  int handle_;
};

}  // namespace cujit::platform
