#include "loader/nvjitlink.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <cujit/error.hpp>

#include "loader/nvrtc.hpp"
#include "loader/nvrtc_search.hpp"
#include "platform/file.hpp"
#include "platform/library_file.hpp"
#include "platform/shared_library.hpp"
#include "platform/toolkit_names.hpp"

namespace cujit::detail {
namespace {

using platform::join_path;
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

class Search {
 public:
  NvJitLinkInstall run(const Config& config, SourceLocation at) {
    const std::optional<std::string>& given = config.nvjitlink;
    if (!(given ? try_given(*given) : try_usual_places(config))) throw_no_nvjitlink(tried_, at);
    return install_;
  }

 private:
  static constexpr auto& names = platform::nvjitlink_names;

  bool try_given(const std::string& path) {
    tried_ = "  (only CUJIT_NVJITLINK, since it is set)\n";
    if (parent_path(path).empty()) return try_system_loader(path);
    return try_file(join_path(platform::current_folder(), path));
  }

  bool try_usual_places(const Config& config) {
    return try_folders(folders_beside_nvrtc(config)) ||
           try_folders(toolkit_library_folders(config, "nvjitlink")) ||
           std::ranges::any_of(names, [&](const char* name) { return try_system_loader(name); });
  }

  bool try_folders(const Paths& folders) {
    for (const std::string& folder : folders) {
      if (std::ranges::count(visited_, folder) != 0) continue;
      visited_.push_back(folder);
      const std::size_t notes_before = tried_.size();
      for (const char* name : names) {
        const std::string path = join_path(folder, name);
        if (platform::is_file(path) && try_file(path)) return true;
      }
      if (tried_.size() == notes_before) {
        note(folder, fmt::format("no {} or {} there", names[0], names[1]));
      }
    }
    return false;
  }

  bool try_system_loader(const std::string& name) {
    const std::string located = platform::locate_library(name);
    if (!located.empty() && try_file(located)) return true;
    std::string why_not;
    const auto library = platform::SharedLibrary::open(name, why_not);
    return library ? try_file(library->path()) : note(name, why_not);
  }

  bool try_file(const std::string& path) {
    if (parent_path(path).ends_with("/stubs")) return note(path, "it is the toolkit's stub");
    std::string why_not;
    const auto build = platform::library_identity(path, why_not);
    if (!build) return note(path, why_not);
    install_ = {path, *build};
    return true;
  }

  /// Always false, as the outcome of the attempt that it records.
  bool note(const std::string& place, const std::string& reason) {
    tried_ += fmt::format("  {}: {}\n", place, reason);
    return false;
  }

  NvJitLinkInstall install_;
  Paths visited_;
  std::string tried_;
};

}  // namespace

NvJitLinkInstall locate_nvjitlink(const Config& config, SourceLocation at) {
  return Search{}.run(config, at);
}

void throw_no_nvjitlink(const std::string& tried, SourceLocation at) {
  throw LoadError{"cannot load nvJitLink, the CUDA run-time linker. Tried:\n" + tried +
                      "Set CUDA_PATH to a CUDA toolkit (12.0 or later), or CUJIT_NVJITLINK to its "
                      "library.\nWithout a toolkit, `pip install nvidia-nvjitlink` in an active "
                      "virtual environment is enough.",
                  at};
}

}  // namespace cujit::detail
