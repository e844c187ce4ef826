#include "sim/api/runtime/common.hpp"

namespace cujit::sim::runtime {
namespace {

/// Calls `fill_rows` with the start of each slice.
template <class FillRows>
void fill_box(const cudaPitchedPtr& to, const cudaExtent& extent, const FillRows& fill_rows) {
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0) return;
  require(extent.depth == 1 || extent.height <= to.ysize);
  for (size_t z = 0; z < extent.depth; ++z) {
    fill_rows(static_cast<char*>(to.ptr) + z * to.pitch * to.ysize);
  }
}

}  // namespace

// Unlike the driver, the runtime allows empty allocations.

void cudaMalloc(void** pointer, size_t bytes) {
  deref(pointer) = nullptr;
  if (bytes != 0) drive(cuMemAlloc, pointer, bytes);
}

void cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  deref(pointer) = nullptr;
  if (bytes != 0) drive(cuMemAllocManaged, pointer, bytes, flags);
}

void cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  deref(pointer) = nullptr;
  deref(pitch) = 0;
  if (width != 0 && height != 0) drive(cuMemAllocPitch, pointer, pitch, width, height, 4);
}

void cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  deref(memory) = {nullptr, 0, extent.width, extent.height};
  size_t rows = 0;
  require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
  runtime::cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
}

void cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  fill_box(to, extent, [&](void* slice) {
    drive(cuMemsetD2D8, slice, to.pitch, value, extent.width, extent.height);
  });
}

void cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  fill_box(to, extent, [&](void* slice) {
    drive(cuMemsetD2D8Async, slice, to.pitch, value, extent.width, extent.height, stream);
  });
}

void cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  cudaPointerAttributes& found = deref(attributes) = {};
  unsigned managed = 0;
  CUpointer_attribute wanted[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
      CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* values[] = {&found.type, &found.device, static_cast<void*>(&found.devicePointer),
                    static_cast<void*>(&found.hostPointer), &managed};
  drive(cuPointerGetAttributes, std::size(wanted), wanted, values, pointer);
  if (managed != 0) found.type = cudaMemoryTypeManaged;
}

CUJIT_SIM_EXPORT(cudaChannelFormatDesc, cudaCreateChannelDesc, int x, int y, int z, int w,
                 cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace cujit::sim::runtime
