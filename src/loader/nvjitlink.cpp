#include "loader/nvjitlink.hpp"

#include <algorithm>

#include <cujit/error.hpp>

#include "loader/nvrtc.hpp"
#include "loader/nvrtc_search.hpp"
#include "platform/file.hpp"
#include "platform/toolkit_names.hpp"

namespace cujit::detail {
namespace {

using platform::parent_path;
using Paths = std::vector<std::string>;

/// The linker should come from the same release as the compiler whose output it reads.
Paths folders_beside_nvrtc(const Config& config) {
  std::string nvrtc;
  try {
    nvrtc = locate_nvrtc(config, SourceLocation::unknown()).path;
  } catch (const LoadError&) {
    return {};  // Prebuilt parts link without a compiler.
  }
  Paths folders{parent_path(platform::real_path(nvrtc)), parent_path(nvrtc)};
  if (const std::string& folder = folders.front(); parent_path(folder).ends_with("/cuda_nvrtc")) {
    folders.push_back(parent_path(parent_path(folder)) + "/nvjitlink/" +
                      platform::file_name(folder));
  }
  return folders;
}

bool try_usual_places(LibrarySearch& search, const Config& config) {
  const auto try_folder = [&](const std::string& folder) { return search.try_folder(folder); };
  return std::ranges::any_of(folders_beside_nvrtc(config), try_folder) ||
         std::ranges::any_of(toolkit_library_folders(config, "nvjitlink"), try_folder) ||
         search.try_system_loader();
}

}  // namespace

FoundLibrary locate_nvjitlink(const Config& config, SourceLocation at) {
  LibrarySearch search{platform::nvjitlink_names};
  const bool is_found = config.nvjitlink ? search.try_given(*config.nvjitlink, "CUJIT_NVJITLINK")
                                         : try_usual_places(search, config);
  if (!is_found) throw_no_nvjitlink(search.tried(), at);
  return search.found();
}

void throw_no_nvjitlink(const std::string& tried, SourceLocation at) {
  throw LoadError{"cannot load nvJitLink, the CUDA run-time linker. Tried:\n" + tried +
                      "Set CUDA_PATH to a CUDA toolkit (12.0 or later), or CUJIT_NVJITLINK to its "
                      "library.\nWithout a toolkit, `pip install nvidia-nvjitlink` in an active "
                      "virtual environment is enough.",
                  at};
}

}  // namespace cujit::detail
