#include "platform/toolkit_names.hpp"

#include <algorithm>
#include <cstdlib>

#include "platform/environment.hpp"
#include "platform/file.hpp"

namespace cujit::platform {

int major_in_name(const std::string& path) {
  const std::string name = file_name(path);
  const std::size_t mark = name.find('_');
  if (mark == std::string::npos) return 0;
  return static_cast<int>(std::strtol(&name[mark + 1], nullptr, 10) / 10);
}

// Here the alternative NVRTC shares the builtins of the usual one.
std::string builtins_name(std::string_view, int major, int minor) {
  return "nvrtc-builtins64_" + std::to_string(major) + std::to_string(minor) + ".dll";
}

// Only where it takes an administrator to write: any user may make a folder at a drive's root.
std::vector<std::string> usual_toolkits() {
  const auto programs = environment("ProgramFiles");
  if (!programs || !is_absolute(*programs)) return {};
  const std::string parent = join_path(*programs, "NVIDIA GPU Computing Toolkit/CUDA");
  std::vector<std::string> folders = list_folder(parent);
  std::reverse(folders.begin(), folders.end());
  for (std::string& folder : folders) folder = join_path(parent, folder);
  return folders;
}

std::vector<std::string> python_package_folders(const std::string& environment_root) {
  return {join_path(environment_root, "Lib/site-packages")};
}

}  // namespace cujit::platform
