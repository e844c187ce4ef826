#include "loader/nvrtc.hpp"

#include <fmt/format.h>

#include <list>
#include <mutex>

#include <cujit/error.hpp>

#include "loader/library_search.hpp"
#include "loader/nvrtc_search.hpp"
#include "loader/settings.hpp"
#include "platform/file.hpp"
#include "platform/toolkit_names.hpp"

namespace cujit::detail {
namespace {

/// The outcome of a search, and the settings that led to it.
struct Choice {
  std::optional<std::string> nvrtc;
  std::optional<std::string> cuda_path;
  NvrtcInstall install;
  std::optional<NvrtcApi> api;
};

struct Choices {
  std::mutex mutex;
  std::list<Choice> made;
  const Choice* opened = nullptr;
};

Choices& choices() {
  static auto& instance = *new Choices;  // Never destroyed: static objects may outlive it.
  return instance;
}

[[noreturn]] void fail(const std::string& tried, SourceLocation at) {
  throw LoadError{
      "cannot load NVRTC, the CUDA run-time compiler. Tried:\n" + tried +
          "Set CUDA_PATH to a CUDA toolkit (12.0 or later), or CUJIT_NVRTC to its library.\n"
          "Without a toolkit, `pip install nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-cccl` "
          "in an active virtual environment is enough.",
      at};
}

NvrtcInstall find_install(const Config& config, SourceLocation at) {
  LibrarySearch search{platform::nvrtc_names};
  const auto try_folder = [&](const std::string& folder) { return search.try_folder(folder); };
  const bool is_found = config.nvrtc ? search.try_given(*config.nvrtc, "CUJIT_NVRTC")
                                     : search_toolkit_folders(config, "cuda_nvrtc", try_folder) ||
                                           search.try_system_loader();
  if (!is_found) fail(search.tried(), at);

  const auto& [path, build] = search.found();
  const auto include_dirs =
      toolkit_include_folders(config, path, platform::major_in_name(platform::real_path(path)));
  return {path, build, toolkit_identity(include_dirs), include_dirs};
}

}  // namespace

const NvrtcInstall& locate_nvrtc(const Config& config, SourceLocation at) {
  Choices& state = choices();
  const std::lock_guard lock{state.mutex};
  if (state.opened != nullptr) return state.opened->install;
  for (const Choice& choice : state.made) {
    if (choice.nvrtc == config.nvrtc && choice.cuda_path == config.cuda_path) return choice.install;
  }
  state.made.push_back({config.nvrtc, config.cuda_path, find_install(config, at), std::nullopt});
  return state.made.back().install;
}

const NvrtcApi& open_nvrtc(const NvrtcInstall& install, SourceLocation at) {
  Choices& state = choices();
  const std::lock_guard lock{state.mutex};
  auto choice = state.made.begin();
  while (&choice->install != &install) ++choice;
  if (!choice->api) {
    std::string why_not;
    choice->api = NvrtcApi::open(install.path, why_not);
    if (!choice->api) fail(fmt::format("  {}: {}\n", install.path, why_not), at);
    state.opened = &*choice;
    pin_library(LibraryKind::nvrtc);
  }
  return *choice->api;
}

}  // namespace cujit::detail

namespace cujit {

NvrtcVersion nvrtc_version(SourceLocation at) {
  return detail::open_nvrtc(detail::locate_nvrtc(configuration(), at), at).version;
}

std::vector<Arch> nvrtc_archs(SourceLocation at) {
  return detail::open_nvrtc(detail::locate_nvrtc(configuration(), at), at).archs;
}

NvrtcInfo nvrtc_info() {
  constexpr SourceLocation at = SourceLocation::unknown();
  try {
    const detail::NvrtcInstall& install = detail::locate_nvrtc(configuration(), at);
    return {.found = true,
            .path = install.path,
            .version = detail::open_nvrtc(install, at).version,
            .include_dirs = install.include_dirs};
  } catch (const Error& error) {
    return {.error = error.what()};
  }
}

}  // namespace cujit
