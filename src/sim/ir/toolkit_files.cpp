#include "sim/ir/toolkit_files.hpp"

namespace cujit::sim {

std::optional<std::string> name_in_toolkit(const std::filesystem::path& file) {
  const std::filesystem::path normal = file.lexically_normal();
  std::error_code error;
  for (auto folder = normal.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (exists(folder / "cuda_runtime_api.h", error)) return normal.lexically_relative(folder);
  }
  return std::nullopt;
}

}  // namespace cujit::sim
