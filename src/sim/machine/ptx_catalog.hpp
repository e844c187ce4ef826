#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/exec/image.hpp"

namespace cujit::sim::machine {

/// The PTX of one `--ptx` file, or of all those that only work when linked.
struct PtxUnit {
  std::string path;
  std::size_t text_hash = 0;
  Image image;
  /// Its kernels and variables, by `matching_name`.
  std::map<std::string, std::string, std::less<>> symbols{};
};

/// `symbol` without what differs between two runs of nvcc over one source: the ids of anonymous
/// namespaces and of static symbols, and the list of targets in CUB's and Thrust's namespaces.
std::string matching_name(std::string_view symbol);

/// Reads and decodes the files. Fails with CUDA_ERROR_INVALID_PTX and a log.
std::vector<PtxUnit> load_ptx_units(std::span<const std::string> paths);

/// The unit that defines `name`, or null. Among several, as for a static symbol, it is the one that
/// agrees best with `siblings`: all that the same object file has. If that leaves a choice of
/// different texts, it fails with CUDA_ERROR_INVALID_PTX and a log. All names are matching names.
const PtxUnit* unit_defining(std::span<const PtxUnit> units, const std::string& name,
                             std::span<const std::string> siblings);

}  // namespace cujit::sim::machine
