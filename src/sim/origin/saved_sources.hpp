#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cujit::sim {

/// Texts that a compiler was given from memory, and that a PTX's line information names.
///
/// The folder holds each text as DIGEST/FILE. For each PTX, index/DIGEST has two lines a text: the
/// absolute name that the PTX gives it, and its path from the folder. The library writes the same
/// (compile/source_copies.hpp), and index/lto-* for a compile that gave no PTX.
class SavedSources {
 public:
  static constexpr const char* variable = "CUJIT_SAVE_SOURCES";

  struct Text {
    std::string name;
    std::string text;
  };
  /// From names to the paths of their texts.
  using Index = std::map<std::string, std::string>;

  /// Empty unless the variable names a folder.
  static std::optional<SavedSources> chosen();
  explicit SavedSources(std::string folder) : folder_{std::move(folder)} {}

  /// Throws std::exception.
  void save(std::string_view ptx, std::span<const Text> texts) const;
  /// PTX that has no index may have been linked from compiles that gave none. Then a name that
  /// those of the last `seconds` gave to different texts has an empty path.
  [[nodiscard]] Index find(std::string_view ptx, double seconds) const;

  /// Adds what the text of an index file says.
  void read_index(std::string_view text, Index& index) const;

 private:
  std::string folder_;
};

}  // namespace cujit::sim
