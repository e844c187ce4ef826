#pragma once

#include <string>
#include <vector>

namespace cujit::cli {

struct OutputFile {
  std::string path;  ///< "-" is standard output.
  std::string bytes;
};

/// Replaces no file until all are written in full. Writes through links, and into devices and
/// pipes.
void write_outputs(const std::vector<OutputFile>& outputs);

}  // namespace cujit::cli
