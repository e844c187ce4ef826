#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ir/interface.hpp"
#include "sim/ptx/error.hpp"

namespace cujit::sim {

struct Program;

/// What launches of an image count: nothing, the threads that reach each block and take each
/// branch, or what memory accesses cost as well.
enum class Counting : std::uint8_t { nothing, coverage, everything };

/// Linked and decoded PTX. It is immutable, belongs to no context, and any thread may use it.
class Image {
 public:
  /// Parses, links and decodes `sources`, which need not outlive the call. Throws PtxError.
  explicit Image(std::span<const PtxSource> sources, Counting counting = Counting::nothing);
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
  /// The same for all copies, and it expires with the last.
  [[nodiscard]] std::weak_ptr<const Program> watch() const { return program_; }

 private:
  std::shared_ptr<const Program> program_;  // Copies of an Image share it.
};

}  // namespace cujit::sim
