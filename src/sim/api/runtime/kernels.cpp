#include <climits>

#include "sim/api/runtime/common.hpp"
#include "sim/machine/code/registry.hpp"

namespace cujit::sim::runtime {
namespace {

using machine::Registry;

struct Variable {
  char* base;
  size_t size;
};

Variable variable_of(const void* symbol) {
  const auto lock = lock_machine();
  const machine::Allocation* memory = Registry::get().variable(symbol);
  if (memory == nullptr) machine::fail(static_cast<CUresult>(cudaErrorInvalidSymbol));
  return {reinterpret_cast<char*>(memory->base), memory->size};
}

void launch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
            cudaStream_t stream, cudaLaunchAttribute* attributes, unsigned attribute_count) {
  require(shared_bytes <= UINT_MAX);
  const CUlaunchConfig config{grid.x,
                              grid.y,
                              grid.z,
                              block.x,
                              block.y,
                              block.z,
                              static_cast<unsigned>(shared_bytes),
                              stream,
                              as_driver<CUlaunchAttribute*>(attributes),
                              attribute_count};
  check(cuLaunchKernelEx(&config, function_to_launch(kernel), arguments, nullptr));
}

CUlaunchConfig for_occupancy(const cudaLaunchConfig_t& c) {
  require(c.dynamicSmemBytes <= UINT_MAX);
  return {c.gridDim.x,
          c.gridDim.y,
          c.gridDim.z,
          c.blockDim.x,
          c.blockDim.y,
          c.blockDim.z,
          static_cast<unsigned>(c.dynamicSmemBytes),
          c.stream,
          as_driver<CUlaunchAttribute*>(c.attrs),
          c.numAttrs};
}

}  // namespace

CUfunction function_of(const void* kernel) {
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  const auto lock = lock_machine();
  return Registry::get().function(kernel).handle();
}

CUfunction function_to_launch(const void* kernel) {
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  const auto lock = lock_machine();
  return Registry::get().function_to_launch(kernel).handle();
}

void* symbol_address(const void* symbol, size_t offset, size_t bytes) {
  const auto [base, size] = variable_of(symbol);
  require(offset <= size && bytes <= size - offset);
  return base + offset;
}

void cudaGetSymbolAddress(void** address, const void* symbol) {
  deref(address) = variable_of(symbol).base;
}

void cudaGetSymbolSize(size_t* size, const void* symbol) { deref(size) = variable_of(symbol).size; }

void cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                      size_t shared_bytes, cudaStream_t stream) {
  launch(kernel, grid, block, arguments, shared_bytes, stream, nullptr, 0);
}

void cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                 size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  launch(kernel, grid, block, arguments, shared_bytes, stream, &cooperative, 1);
}

void cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  const cudaLaunchConfig_t& c = deref(config);
  launch(kernel, c.gridDim, c.blockDim, arguments, c.dynamicSmemBytes, c.stream, c.attrs,
         c.numAttrs);
}

void cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  const auto lock = lock_machine();
  machine::LibraryKernel* found = Registry::get().kernel(host_function);
  if (found == nullptr) machine::fail(static_cast<CUresult>(cudaErrorInvalidDeviceFunction));
  deref(kernel) = found->handle();
}

// The driver, which this is for, would run a stand-in without a word.
void cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  deref(function) = function_to_launch(kernel);
}

void cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  cudaFuncAttributes& a = deref(attributes) = {};
  CUfunction function = function_of(kernel);
  const auto read = [&]<class Field>(Field& field, CUfunction_attribute attribute) {
    int value = 0;
    check(cuFuncGetAttribute(&value, attribute, function));
    field = static_cast<Field>(value);
  };
  read(a.sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  read(a.constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  read(a.localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  read(a.maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  read(a.numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS);
  read(a.ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION);
  read(a.binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  read(a.maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  read(a.preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  read(a.clusterDimMustBeSet, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
  read(a.requiredClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  read(a.requiredClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
  read(a.requiredClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  read(a.clusterSchedulingPolicyPreference, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  read(a.nonPortableClusterSizeAllowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
}

void cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  drive(cuFuncSetAttribute, function_of(kernel), attribute, value);
}

void cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value,
                                     int device) {
  drive(cuKernelSetAttribute, attribute, value, kernel, device);
}

void cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache config) {
  drive(cuFuncSetCacheConfig, function_of(kernel), config);
}

void cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig config) {
  drive(cuFuncSetSharedMemConfig, function_of(kernel), config);
}

void cudaFuncGetName(const char** name, const void* kernel) {
  check(cuFuncGetName(name, function_of(kernel)));
}

void cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  check(cuFuncGetParamInfo(function_of(kernel), index, offset, size));
}

void cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                            int threads, size_t shared_bytes,
                                                            unsigned flags) {
  check(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_of(kernel), threads,
                                                             shared_bytes, flags));
}

void cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                   size_t shared_bytes) {
  check(cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function_of(kernel), threads,
                                                    shared_bytes));
}

void cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel,
                                          const cudaLaunchConfig_t* config) {
  const CUlaunchConfig same = for_occupancy(deref(config));
  check(cuOccupancyMaxPotentialClusterSize(blocks, function_of(kernel), &same));
}

void cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel,
                                    const cudaLaunchConfig_t* config) {
  const CUlaunchConfig same = for_occupancy(deref(config));
  check(cuOccupancyMaxActiveClusters(clusters, function_of(kernel), &same));
}

void cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks,
                                               int threads) {
  check(cuOccupancyAvailableDynamicSMemPerBlock(bytes, function_of(kernel), blocks, threads));
}

}  // namespace cujit::sim::runtime
