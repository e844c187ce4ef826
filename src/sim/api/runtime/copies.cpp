#include <tuple>

#include "sim/api/runtime/common.hpp"

namespace cujit::sim::runtime {
namespace {

cudaMemcpy3DParms rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind kind) {
  cudaMemcpy3DParms parameters{};
  parameters.srcPtr = {const_cast<void*>(from), from_pitch, width, height};
  parameters.dstPtr = {to, to_pitch, width, height};
  parameters.extent = {width, height, 1};
  parameters.kind = kind;
  return parameters;
}

void check_devices(int to, int from) {
  primary_context(to);
  primary_context(from);
}

CUDA_MEMCPY3D peer_shape(const cudaMemcpy3DPeerParms* parameters) {
  const cudaMemcpy3DPeerParms& p = deref(parameters);
  check_devices(p.dstDevice, p.srcDevice);
  const cudaMemcpy3DParms plain{p.srcArray, p.srcPos, p.srcPtr, p.dstArray,
                                p.dstPos,   p.dstPtr, p.extent, cudaMemcpyDeviceToDevice};
  return copy_shape(&plain);
}

void copy(const CUDA_MEMCPY3D& shape) { check(cuMemcpy3D(&shape)); }

void copy(const CUDA_MEMCPY3D& shape, cudaStream_t stream) {
  check(cuMemcpy3DAsync(&shape, stream));
}

}  // namespace

CUDA_MEMCPY3D copy_shape(const cudaMemcpy3DParms* parameters) {
  cudaMemcpy3DParms p = deref(parameters);
  require(!(p.srcArray && p.srcPtr.ptr) && !(p.dstArray && p.dstPtr.ptr));
  const auto to_bytes = [](cudaArray_t array, size_t& x, size_t& y) {
    const auto [bytes, edge] = element_of(array);
    require(!__builtin_mul_overflow(x / edge + (x % edge != 0), bytes, &x));
    y = y / edge + (y % edge != 0);
  };
  if (p.srcArray && p.dstArray) require(element_of(p.srcArray) == element_of(p.dstArray));
  to_bytes(p.srcArray, p.srcPos.x, p.srcPos.y);
  to_bytes(p.dstArray, p.dstPos.x, p.dstPos.y);
  to_bytes(p.srcArray != nullptr ? p.srcArray : p.dstArray, p.extent.width, p.extent.height);
  return copy_shape_in_bytes(p);
}

CUDA_MEMCPY3D copy_shape_in_bytes(const cudaMemcpy3DParms& p) {
  const auto kind = static_cast<unsigned>(p.kind);
  require(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (p.extent.height > 1 || p.extent.depth > 1) {
    require((p.srcArray || p.extent.width <= p.srcPtr.pitch) &&
                (p.dstArray || p.extent.width <= p.dstPtr.pitch),
            cudaErrorInvalidPitchValue);
  }
  const auto type_of = [&](cudaArray_t array, bool on_device) {
    require(array == nullptr || on_device || kind == cudaMemcpyDefault,
            cudaErrorInvalidMemcpyDirection);
    return array != nullptr            ? CU_MEMORYTYPE_ARRAY
           : kind == cudaMemcpyDefault ? CU_MEMORYTYPE_UNIFIED
           : on_device                 ? CU_MEMORYTYPE_DEVICE
                                       : CU_MEMORYTYPE_HOST;
  };
  const bool within_device = kind == cudaMemcpyDeviceToDevice;
  CUDA_MEMCPY3D s{};
  s.srcMemoryType = type_of(p.srcArray, within_device || kind == cudaMemcpyDeviceToHost);
  s.dstMemoryType = type_of(p.dstArray, within_device || kind == cudaMemcpyHostToDevice);
  s.srcArray = reinterpret_cast<CUarray>(p.srcArray);
  s.dstArray = reinterpret_cast<CUarray>(p.dstArray);
  s.srcDevice = reinterpret_cast<CUdeviceptr>(s.srcHost = p.srcPtr.ptr);
  s.dstDevice = reinterpret_cast<CUdeviceptr>(s.dstHost = p.dstPtr.ptr);
  std::tie(s.srcXInBytes, s.srcY, s.srcZ, s.srcPitch, s.srcHeight) =
      std::tie(p.srcPos.x, p.srcPos.y, p.srcPos.z, p.srcPtr.pitch, p.srcPtr.ysize);
  std::tie(s.dstXInBytes, s.dstY, s.dstZ, s.dstPitch, s.dstHeight) =
      std::tie(p.dstPos.x, p.dstPos.y, p.dstPos.z, p.dstPtr.pitch, p.dstPtr.ysize);
  std::tie(s.WidthInBytes, s.Height, s.Depth) =
      std::tie(p.extent.width, p.extent.height, p.extent.depth);
  return s;
}

CUDA_MEMCPY3D copy_shape(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms parameters = rows(to, bytes, from, bytes, bytes, 1, kind);
  return copy_shape(&parameters);
}

CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind) {
  void* to = symbol_address(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
          cudaErrorInvalidMemcpyDirection);
  return copy_shape(to, from, bytes, kind);
}

CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  const void* from = symbol_address(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
          cudaErrorInvalidMemcpyDirection);
  return copy_shape(to, from, bytes, kind);
}

void cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  copy(copy_shape(to, from, bytes, kind));
}

void cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                     cudaStream_t stream) {
  copy(copy_shape(to, from, bytes, kind), stream);
}

void cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                  size_t height, cudaMemcpyKind kind) {
  const cudaMemcpy3DParms parameters = rows(to, to_pitch, from, from_pitch, width, height, kind);
  copy(copy_shape(&parameters));
}

void cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  const cudaMemcpy3DParms parameters = rows(to, to_pitch, from, from_pitch, width, height, kind);
  copy(copy_shape(&parameters), stream);
}

void cudaMemcpy3D(const cudaMemcpy3DParms* parameters) { copy(copy_shape(parameters)); }

void cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  copy(copy_shape(parameters), stream);
}

void cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  check_devices(to_device, from_device);
  copy(copy_shape(to, from, bytes, cudaMemcpyDeviceToDevice));
}

void cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                         cudaStream_t stream) {
  check_devices(to_device, from_device);
  copy(copy_shape(to, from, bytes, cudaMemcpyDeviceToDevice), stream);
}

void cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) { copy(peer_shape(parameters)); }

void cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  copy(peer_shape(parameters), stream);
}

void cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                        cudaMemcpyKind kind) {
  copy(copy_to_symbol(symbol, from, bytes, offset, kind));
}

void cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind, cudaStream_t stream) {
  copy(copy_to_symbol(symbol, from, bytes, offset, kind), stream);
}

void cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                          cudaMemcpyKind kind) {
  copy(copy_from_symbol(to, symbol, bytes, offset, kind));
}

void cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind, cudaStream_t stream) {
  copy(copy_from_symbol(to, symbol, bytes, offset, kind), stream);
}

// The attributes are hints, or allow a source to be read later than a plain copy reads it.
void cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* bytes,
                          size_t count, cudaMemcpyAttributes* attributes, size_t* first_indices,
                          size_t attribute_count, cudaStream_t stream) {
  require(to && from && bytes && attributes && first_indices && stream != cudaStreamLegacy);
  require(attribute_count != 0 && attribute_count <= count);
  for (size_t i = 0; i < count; ++i) {
    copy(copy_shape(to[i], from[i], bytes[i], cudaMemcpyDefault), stream);
  }
}

}  // namespace cujit::sim::runtime
