#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

namespace bench {

template <class T>
T median(std::vector<T> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

inline double resident_mebibytes() {
  double size = 0;
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * getpagesize() / (1 << 20);
}

/// Gives this process and its children an empty cache, and removes it afterwards.
class ScratchCache {
 public:
  ScratchCache() {
    if (mkdtemp(folder_.data()) == nullptr) {
      throw std::system_error{errno, std::generic_category(), folder_};
    }
    setenv("CUJIT_CACHE_DIR", folder_.c_str(), 1);
    setenv("CUJIT_CACHE", "on", 1);
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& folder() const { return folder_; }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "cujit-bench-XXXXXX";
};

}  // namespace bench
