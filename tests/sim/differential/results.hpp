#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "case.hpp"

namespace cujit::differential {

using Words = std::vector<std::uint64_t>;

/// By case name: every output, or only the hash of an exact case's outputs.
using Results = std::map<std::string, Words>;

Words hash_of(const Words& outputs);

/// Throws if the file is missing, or of another format version.
Results read_results(const std::filesystem::path& file);
void write_results(const std::filesystem::path& file, const Results& results,
                   const std::string& device);

/// Empty if `got` agrees with `expected`; otherwise what differs, with up to `limit` examples.
std::string describe_mismatch(const Case& test, const Words& expected, const Words& got,
                              std::size_t limit);

}  // namespace cujit::differential
