#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/machine/memory/array_format.hpp"
#include "sim/machine/object.hpp"

namespace cujit::sim::machine {

class Context;

/// Its elements lie row by row in device memory that the program cannot name.
class Array : public Handled<Array, CUarray> {
 public:
  Array(Context& owner, const CUDA_ARRAY3D_DESCRIPTOR& wanted);
  [[nodiscard]] std::uint64_t owner_id() const override { return owner_; }

  /// Waits for the context's work first.
  void destroy();

  [[nodiscard]] Geometry geometry() const;
  [[nodiscard]] std::size_t row_bytes() const {
    return format.elements(descriptor.Width) * format.element_bytes();
  }
  /// Every row is aligned for the widest access to a surface.
  [[nodiscard]] std::size_t pitch() const { return (row_bytes() + 15) / 16 * 16; }
  [[nodiscard]] std::size_t rows() const {
    return descriptor.Height != 0 ? format.elements(descriptor.Height) : 1;
  }
  [[nodiscard]] std::size_t slices() const { return descriptor.Depth != 0 ? descriptor.Depth : 1; }

  const CUDA_ARRAY3D_DESCRIPTOR descriptor;
  const TexelFormat format;
  std::uint64_t base = 0;
  bool is_level = false;

 private:
  std::uint64_t owner_;
};

class Mipmap : public Handled<Mipmap, CUmipmappedArray> {
 public:
  Mipmap(Context& owner, CUDA_ARRAY3D_DESCRIPTOR shape, unsigned count);
  [[nodiscard]] std::uint64_t owner_id() const override { return levels.front()->owner_id(); }
  void destroy();

  std::vector<std::shared_ptr<Array>> levels;
};

}  // namespace cujit::sim::machine
