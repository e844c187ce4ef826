#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cujit::platform {

/// The folders in which the dynamic loader looks on our behalf, in order.
std::vector<std::string> loader_search_path();

/// An open shared library. It is never closed: NVIDIA's libraries do not survive unloading.
class SharedLibrary {
 public:
  /// Opens a path, or a bare name through the system's search. On failure, fills `why_not`.
  /// A bare name is never taken from the current directory.
  static std::optional<SharedLibrary> open(const std::string& path, std::string& why_not);

  /// Null if the library lacks it.
  void* symbol(const char* name) const noexcept;

  /// The file that was really opened.
  std::string path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_{handle} {}

  void* handle_;
};

}  // namespace cujit::platform
