#include "loader/nvrtc_search.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>

#include "platform/environment.hpp"
#include "platform/file.hpp"
#include "platform/library_file.hpp"

namespace cujit::detail {
namespace {

using platform::join_path;
using platform::parent_path;
using Paths = std::vector<std::string>;

#ifdef __aarch64__
constexpr const char* target_folder = "targets/sbsa-linux";
#else
constexpr const char* target_folder = "targets/x86_64-linux";
#endif

constexpr std::size_t version_header_bytes = 16384;

void add_once(Paths& paths, std::string path) {
  if (std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(std::move(path));
}

class LibraryFolders {
 public:
  explicit LibraryFolders(std::string component) : component_{std::move(component)} {}

  void add(std::string folder) { add_once(folders_, std::move(folder)); }

  /// A toolkit, a conda or Python environment, or a folder of NVIDIA's wheels.
  void add_root(const std::string& root) {
    add(join_path(root, "lib64"));
    add(join_path(root, "lib"));
    add(join_path(root, target_folder) + "/lib");
    add_wheels(root);
    add_wheels(join_path(root, "nvidia"));
    for (const std::string& name : platform::list_folder(join_path(root, "lib"))) {
      if (name.starts_with("python3")) add_wheels(root + "/lib/" + name + "/site-packages/nvidia");
    }
  }

  void add_wheels(const std::string& nvidia) {
    for (const std::string& folder : {std::string{"cu13"}, component_}) {
      std::string path = join_path(nvidia, folder) + "/lib";
      if (platform::is_folder(path)) add(std::move(path));
    }
  }

  Paths take() { return std::move(folders_); }

 private:
  std::string component_;
  Paths folders_;
};

/// The CUDA major version of the headers in a folder; 0 if it has none.
int headers_major(const std::string& folder) {
  constexpr std::string_view definition = "#define CUDART_VERSION";
  const std::string text =
      platform::read_file_part(join_path(folder, "cuda_runtime_api.h"), 0, version_header_bytes);
  const std::size_t found = text.find(definition);
  if (found == std::string::npos) return 0;
  return static_cast<int>(std::strtol(&text[found + definition.size()], nullptr, 10) / 1000);
}

Paths include_folders_under(const std::string& root, int major) {
  // The CUDA 12 wheels have a folder each; the rest keep all headers together.
  for (const std::string& candidate :
       {join_path(root, "include"), join_path(root, target_folder) + "/include",
        join_path(root, "../cuda_runtime/include"), join_path(root, "cuda_runtime/include")}) {
    const int found = headers_major(candidate);
    if (found == 0 || (major != 0 && found != major)) continue;

    const std::string main = platform::real_path(candidate);
    Paths folders{main};
    if (platform::is_folder(main + "/cccl")) folders.push_back(main + "/cccl");
    if (main.ends_with("/cuda_runtime/include")) {
      for (const char* wheel : {"cuda_cccl", "cuda_nvcc", "curand"}) {
        const std::string folder = platform::real_path(main + "/../../" + wheel + "/include");
        if (!folder.empty()) folders.push_back(folder);
      }
    }
    return folders;
  }
  return {};
}

}  // namespace

Paths toolkit_library_folders(const Config& config, const std::string& component) {
  LibraryFolders folders{component};
  if (config.cuda_path) folders.add_root(join_path(platform::current_folder(), *config.cuda_path));
  // Inside a Python package, the wheels installed with it are some folders up.
  std::string above = parent_path(platform::own_module_path());
  for (; above.size() > 1; above = parent_path(above)) {
    if (above.ends_with("-packages")) folders.add_wheels(above + "/nvidia");
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const auto root = platform::environment(variable);
    if (root && platform::is_absolute(*root)) folders.add_root(*root);
  }
  for (std::string& folder : platform::library_folders()) folders.add(std::move(folder));
  for (const std::string& folder : platform::program_folders()) {
    const std::string nvcc = platform::real_path(join_path(folder, "nvcc"));
    if (!nvcc.empty()) folders.add_root(parent_path(parent_path(nvcc)));
  }
  for (const char* root : {"/usr/local/cuda", "/opt/cuda"}) {
    if (platform::is_folder(root)) folders.add_root(root);
  }
  return folders.take();
}

Paths toolkit_include_folders(const Config& config, const std::string& library, int major) {
  const std::string root = parent_path(parent_path(platform::real_path(library)));
  Paths roots{root, parent_path(parent_path(library))};
  if (root.ends_with("/lib")) roots.push_back(parent_path(root));  // As in /usr/lib/<triplet>.
  if (config.cuda_path) roots.push_back(*config.cuda_path);
  for (const std::string& candidate : roots) {
    if (Paths folders = include_folders_under(candidate, major); !folders.empty()) return folders;
  }
  return {};
}

std::string toolkit_identity(const Paths& include_folders) {
  std::string identity;
  for (const std::string& folder : include_folders) {
    for (const char* name : {"cuda_runtime_api.h", "cuda_fp16.hpp", "crt/host_config.h", "curand.h",
                             "cub/version.cuh", "thrust/version.h", "cuda/std/__cccl/version.h"}) {
      const std::string path = join_path(folder, name);
      const auto status = platform::file_status(path);
      if (!status) continue;
      identity += name + std::to_string(status->size);
      identity += platform::read_file_part(path, 0, version_header_bytes);
    }
  }
  return std::to_string(XXH3_64bits(identity.data(), identity.size()));
}

}  // namespace cujit::detail
