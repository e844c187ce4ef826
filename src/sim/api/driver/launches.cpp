#include "sim/api/driver/common.hpp"
#include "sim/machine/code/module.hpp"
#include "sim/machine/work/clusters.hpp"
#include "sim/machine/work/kernel_launch.hpp"

namespace cujit::sim::driver {
namespace {

/// On the whole device, which must have clusters.
int resident_blocks(CUfunction handle, const CUlaunchConfig& config) {
  const Function& function = Function::resolve(handle);
  const Device& device = function.module.context->device;
  require(device.attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0, CUDA_ERROR_NOT_SUPPORTED);
  return function.occupancy(
             static_cast<int>(config.blockDimX * config.blockDimY * config.blockDimZ),
             config.sharedMemBytes) *
         device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

std::optional<Dim3> cluster_in(CUfunction handle, const CUlaunchConfig& config) {
  Dim3 given{0, 0, 0};
  for (const auto& [id, padding, value] : array_of(config.attrs, config.numAttrs)) {
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      given = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return final_cluster_shape(Function::resolve(handle),
                             {config.gridDimX, config.gridDimY, config.gridDimZ}, given);
}

}  // namespace

void cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                    CUstream stream, void** parameters, void** extra) {
  launch_kernel(Stream::resolve(stream), {function,
                                          {grid_x, grid_y, grid_z},
                                          {block_x, block_y, block_z},
                                          shared_bytes,
                                          parameters,
                                          extra});
}

void cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned shared_bytes, CUstream stream,
                               void** parameters) {
  launch_kernel(Stream::resolve(stream), {function,
                                          {grid_x, grid_y, grid_z},
                                          {block_x, block_y, block_z},
                                          shared_bytes,
                                          parameters,
                                          nullptr,
                                          true});
}

void cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                      void** extra) {
  const CUlaunchConfig& c = deref(config);
  launch_kernel(Stream::resolve(c.hStream),
                {function,
                 {c.gridDimX, c.gridDimY, c.gridDimZ},
                 {c.blockDimX, c.blockDimY, c.blockDimZ},
                 c.sharedMemBytes,
                 parameters,
                 extra},
                array_of(c.attrs, c.numAttrs));
}

void cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                          int block_threads, size_t shared_bytes,
                                                          unsigned flags) {
  require(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  deref(blocks) = Function::resolve(function).occupancy(block_threads, shared_bytes);
}

void cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function,
                                                 int block_threads, size_t shared_bytes) {
  deref(blocks) = Function::resolve(function).occupancy(block_threads, shared_bytes);
}

void cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid_blocks, int* block_threads,
                                               CUfunction function, CUoccupancyB2DSize shared_for,
                                               size_t shared_bytes, int thread_limit,
                                               unsigned flags) {
  require(grid_blocks != nullptr && block_threads != nullptr && thread_limit >= 0 &&
          flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  std::tie(*grid_blocks, *block_threads) =
      Function::resolve(function).fullest_launch(shared_for, shared_bytes, thread_limit);
}

void cuOccupancyMaxPotentialBlockSize(int* grid_blocks, int* block_threads, CUfunction function,
                                      CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                      int thread_limit) {
  driver::cuOccupancyMaxPotentialBlockSizeWithFlags(grid_blocks, block_threads, function,
                                                    shared_for, shared_bytes, thread_limit, 0);
}

void cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                        const CUlaunchConfig* config) {
  const int resident = resident_blocks(function, deref(config));
  cluster_in(function, *config);
  deref(blocks) =
      std::min(static_cast<int>(largest_cluster(Function::resolve(function))), resident);
}

void cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                  const CUlaunchConfig* config) {
  const int resident = resident_blocks(function, deref(config));
  const std::optional<Dim3> shape = cluster_in(function, *config);
  deref(clusters) = shape ? resident / static_cast<int>(shape->volume()) : 0;
}

void cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks,
                                             int block_threads) {
  deref(bytes) = Function::resolve(function).spare_shared_bytes(blocks, block_threads);
}

}  // namespace cujit::sim::driver
