#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>

#include "sim/exec/texture/texture.hpp"
#include "sim/machine/object.hpp"

namespace cujit::sim::machine {

class Context;
struct Task;

/// A texture object or, with no sampling, a surface object.
class View : public Handled<View, void*, CUDA_ERROR_INVALID_VALUE> {
 public:
  View(Context& owner, const CUDA_RESOURCE_DESC& viewed, const CUDA_TEXTURE_DESC* how,
       const CUDA_RESOURCE_VIEW_DESC* seen_as);
  [[nodiscard]] std::uint64_t owner_id() const override;

  /// What a handle means to a running kernel. Null if it was destroyed before that was queued.
  static std::shared_ptr<const View> for_kernel(const Task& kernel, std::uint64_t handle);
  /// Kernels that are queued already can still use it.
  void destroy();

  const CUDA_RESOURCE_DESC resource;
  const CUDA_TEXTURE_DESC sampling;
  const CUDA_RESOURCE_VIEW_DESC reinterpretation;
  Texture texture;

 private:
  std::shared_ptr<Context> context_;
  std::uint64_t last_user_ = UINT64_MAX;
};

}  // namespace cujit::sim::machine
