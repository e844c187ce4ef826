#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/error.hpp"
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

struct Program;

/// Linked and decoded PTX. It is immutable, belongs to no context, and any thread may use it.
class Image {
 public:
  /// Parses, links and decodes `sources`, which need not outlive the call. Throws PtxError.
  explicit Image(std::span<const PtxSource> sources);
  explicit Image(PtxSource source) : Image{std::span{&source, 1}} {}

  /// Throws PtxError if `source` does not parse. For input that is linked later.
  static void check_syntax(PtxSource source);

  [[nodiscard]] std::span<const KernelInfo> kernels() const;
  [[nodiscard]] std::span<const VariableInfo> variables() const;
  /// Null if there is none of that name.
  [[nodiscard]] const KernelInfo* find_kernel(std::string_view name) const;
  [[nodiscard]] const VariableInfo* find_variable(std::string_view name) const;

  /// The highest `.target` of the sources: 90 for sm_90 and sm_90a.
  [[nodiscard]] unsigned target() const;
  /// Its suffix: 'a', 'f' or 0.
  [[nodiscard]] char target_suffix() const;

  [[nodiscard]] const Program& program() const { return *program_; }

 private:
  std::shared_ptr<const Program> program_;  // Copies of an Image share it.
};

}  // namespace cujit::sim
