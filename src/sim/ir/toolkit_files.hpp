#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cujit::sim {

/// For a header of a CUDA toolkit, its path from the toolkit's include folder.
std::optional<std::string> name_in_toolkit(const std::filesystem::path& file);

}  // namespace cujit::sim
