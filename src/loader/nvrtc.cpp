#include "loader/nvrtc.hpp"

#include <fmt/format.h>

#include <list>
#include <mutex>

#include <cujit/error.hpp>

#include "loader/nvrtc_search.hpp"
#include "loader/settings.hpp"
#include "platform/file.hpp"
#include "platform/library_file.hpp"
#include "platform/shared_library.hpp"
#include "platform/toolkit_names.hpp"

namespace cujit::detail {
namespace {

using platform::nvrtc_names;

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

class Search {
 public:
  explicit Search(const Config& config) : config_{config} {}

  NvrtcInstall run(SourceLocation at) {
    if (!(config_.nvrtc ? try_given(*config_.nvrtc) : try_usual_places())) fail(tried_, at);
    install_.include_dirs = toolkit_include_folders(
        config_, install_.path, platform::major_in_name(platform::real_path(install_.path)));
    install_.toolkit = toolkit_identity(install_.include_dirs);
    return install_;
  }

 private:
  bool try_given(const std::string& path) {
    tried_ = "  (only CUJIT_NVRTC, since it is set)\n";
    if (platform::parent_path(path).empty()) return try_system_loader(path);
    return try_file(platform::join_path(platform::current_folder(), path));
  }

  bool try_folder(const std::string& folder) {
    bool is_absent = true;
    for (const char* name : nvrtc_names) {
      const std::string path = platform::join_path(folder, name);
      if (!platform::is_file(path)) continue;
      if (try_file(path)) return true;
      is_absent = false;
    }
    if (is_absent) note(folder, fmt::format("no {} or {} there", nvrtc_names[0], nvrtc_names[1]));
    return false;
  }

  bool try_usual_places() {
    const auto accept = [this](const std::string& folder) { return try_folder(folder); };
    if (search_toolkit_folders(config_, "cuda_nvrtc", accept)) return true;
    for (const char* name : nvrtc_names) {
      if (try_system_loader(name)) return true;
    }
    return false;
  }

  bool try_system_loader(const std::string& name) {
    const std::string located = platform::locate_library(name);
    if (!located.empty() && try_file(located)) return true;
    std::string why_not;
    const auto library = platform::SharedLibrary::open(name, why_not);
    if (!library) note(name, why_not);
    return library && try_file(library->path());
  }

  bool try_file(const std::string& path) {
    std::string why_not = "it is the toolkit's stub, which is only for linking";
    const bool is_stub = platform::parent_path(path).ends_with("/stubs");
    const auto build = is_stub ? std::nullopt : platform::library_identity(path, why_not);
    if (!build) {
      note(path, why_not);
      return false;
    }
    install_.path = path;
    install_.build = *build;
    return true;
  }

  void note(const std::string& place, const std::string& reason) {
    tried_ += fmt::format("  {}: {}\n", place, reason);
  }

  const Config& config_;
  NvrtcInstall install_;
  std::string tried_;
};

}  // namespace

const NvrtcInstall& locate_nvrtc(const Config& config, SourceLocation at) {
  Choices& state = choices();
  const std::lock_guard lock{state.mutex};
  if (state.opened != nullptr) return state.opened->install;
  for (const Choice& choice : state.made) {
    if (choice.nvrtc == config.nvrtc && choice.cuda_path == config.cuda_path) return choice.install;
  }
  state.made.push_back({config.nvrtc, config.cuda_path, Search{config}.run(at), std::nullopt});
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
