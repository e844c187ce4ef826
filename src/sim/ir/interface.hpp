#pragma once

// What the rest of the simulator knows of a program.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/type.hpp"

namespace cujit::sim {

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  [[nodiscard]] std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  friend bool operator==(const Dim3&, const Dim3&) = default;
};

/// One PTX text. `name` stands for it in logs.
struct PtxSource {
  std::string_view text;
  std::string_view name = "ptx";
};

struct ParameterInfo {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct KernelInfo {
  std::string name;
  std::size_t index = 0;  ///< Its place in `Image::kernels()`.
  std::vector<ParameterInfo> parameters;
  std::size_t parameter_bytes = 0;
  std::size_t shared_bytes = 0;  ///< Static shared memory, with that of the functions it calls.
  std::size_t local_bytes = 0;
  std::size_t const_bytes = 0;
  unsigned registers = 0;             ///< An estimate: PTX registers are virtual.
  std::optional<Dim3> max_threads;    ///< `.maxntid`
  std::optional<Dim3> exact_threads;  ///< `.reqntid`
  std::optional<Dim3> exact_cluster;  ///< `.reqnctapercluster`
  unsigned max_cluster_blocks = 0;    ///< `.maxclusterrank`, or 0.
  bool needs_cluster = false;         ///< `.explicitcluster`
  bool blocks_are_clusters = false;   ///< Whether a launch's grid counts clusters.
  unsigned target = 0;                ///< 80 for `.target sm_80`.
  unsigned ptx_version = 0;           ///< 87 for `.version 8.7`.
  /// Each unsupported instruction that it can reach, with its line. The kernel may still be
  /// launched: a thread that executes one ends the launch with `FaultKind::unsupported`.
  std::vector<std::string> unsupported;
};

/// A `.global` or `.const` variable.
struct VariableInfo {
  std::string name;
  std::size_t index = 0;  ///< Its place in `Image::variables()`.
  Space space = Space::global;
  std::size_t size = 0;
  std::size_t alignment = 1;
  bool managed = false;
};

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

/// Where an instruction stands.
struct CodeLocation {
  std::uint32_t ptx_line = 0;
  /// Its source line, then each line where that was inlined or called. Empty with no `.loc`.
  std::vector<SourceLine> source;

  /// "a.cuh:3, from k.cu:12", or "PTX line 40". Of each run of calls within the CUDA
  /// toolkit's headers, it has only the innermost.
  [[nodiscard]] std::string to_string() const;
};

/// `name` demangled, or as it is if it is no C++ name.
std::string demangle(const std::string& name);

}  // namespace cujit::sim
