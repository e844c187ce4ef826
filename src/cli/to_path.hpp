#pragma once

#include <filesystem>
#include <string>

namespace cujit::cli {

/// Takes the text as UTF-8, which MinGW's std::filesystem does not assume of a `char` string.
inline std::filesystem::path to_path(const std::string& text) {
  return std::u8string{text.begin(), text.end()};
}

}  // namespace cujit::cli
