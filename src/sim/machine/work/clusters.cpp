#include "sim/machine/work/clusters.hpp"

#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {

unsigned largest_cluster(const Function& function) {
  if (function.module.context->device.attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) return 1;
  return function.settings->allows_large_clusters ? 16 : 8;
}

std::optional<Dim3> cluster_shape(const Function& function, Dim3 grid, Dim3 given) {
  constexpr Dim3 none{0, 0, 0};
  const KernelInfo& kernel = function.info;
  const Dim3 required = kernel.exact_cluster.value_or(function.settings->cluster);
  const Dim3 shape = given != none ? given : required;
  if (shape == none) return std::nullopt;
  unsigned most = largest_cluster(function);
  if (kernel.max_cluster_blocks != 0) most = std::min(most, kernel.max_cluster_blocks);
  require((required == none || required == shape) &&
              std::max({shape.x, shape.y, shape.z}) <= most && shape.volume() != 0 &&
              shape.volume() <= most,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  require(kernel.blocks_are_clusters ||
              (grid.x % shape.x == 0 && grid.y % shape.y == 0 && grid.z % shape.z == 0),
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return shape;
}

std::optional<Dim3> final_cluster_shape(const Function& function, Dim3 grid, Dim3 given) {
  const std::optional<Dim3> shape = cluster_shape(function, grid, given);
  require(shape || !function.info.needs_cluster, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return shape;
}

}  // namespace cujit::sim::machine
