#pragma once

#include <string>
#include <vector>

#include <cujit/config.hpp>

#include "loader/nvrtc_api.hpp"

namespace cujit::detail {

/// The NVRTC that this process uses, as far as it is known without opening it.
struct NvrtcInstall {
  std::string path;
  std::string build;    ///< Tells the library from every other build.
  std::string toolkit;  ///< A hash that tells its headers from every other release.
  std::vector<std::string> include_dirs;
};

/// Finds NVRTC without opening it, unless only the system's loader knows where it is. The result
/// lives for ever. Throws a LoadError that lists what was tried.
const NvrtcInstall& locate_nvrtc(const Config& config, SourceLocation at);

/// Opens it, once. From then on `configure` refuses another. Throws LoadError.
const NvrtcApi& open_nvrtc(const NvrtcInstall& install, SourceLocation at);

}  // namespace cujit::detail
