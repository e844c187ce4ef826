#pragma once

#include <mutex>
#include <utility>

#include "sim/api/runtime/entry.hpp"
#include "sim/machine/failure.hpp"

/// The bodies of the entry points that do more than forward. Each calls the driver, as NVIDIA's
/// runtime does, and fails by throwing.
namespace cujit::sim::runtime {

using machine::deref;

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) machine::fail(result);
}

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) machine::fail(static_cast<CUresult>(code));
}

/// Calls the driver with the runtime's types.
template <class DriverCall, class... Args>
void drive(DriverCall* driver_call, Args... args) {
  check(forward(driver_call, args...));
}

/// For reaching the machine without the driver. Fails in a forked child.
std::unique_lock<std::mutex> lock_machine();

/// A launch that returns nothing has failed, so the run fails unless the thread asks for its last
/// error.
void owe_launch_error();

void initialize_driver();
/// The device's primary context, which the runtime retains once, and again after a reset.
CUcontext primary_context(int device);
/// The device of the thread's context, or 0 if it has none.
int current_device();
/// Leaves the thread with a context: the one it has, or else device 0's primary one.
void ensure_context();
CUcontext current_context();

/// The function in the current context behind a host function or a cudaKernel_t.
CUfunction function_of(const void* kernel);
/// The same, for one that is about to run, now or in a graph.
CUfunction function_to_launch(const void* kernel);
/// Where `bytes` of a variable start.
void* symbol_address(const void* symbol, size_t offset, size_t bytes);

/// The bytes of an array's texel or block, and the texels along the edge of that. 1 and 1 for null.
std::pair<size_t, size_t> element_of(cudaArray_const_t array);
/// Even where it names an array, `p` counts bytes.
CUDA_MEMCPY3D copy_shape_in_bytes(const cudaMemcpy3DParms& p);
CUDA_MEMCPY3D copy_shape(const cudaMemcpy3DParms* parameters);
CUDA_MEMCPY3D copy_shape(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind);

}  // namespace cujit::sim::runtime
