#include <optional>
#include <tuple>

#include "sim/api/driver/common.hpp"
#include "sim/machine/graph/capture.hpp"

namespace cujit::sim::driver {
namespace {

constexpr auto host = CU_MEMORYTYPE_HOST;
constexpr auto device = CU_MEMORYTYPE_DEVICE;
constexpr auto unified = CU_MEMORYTYPE_UNIFIED;

/// The stream of a call with `Async` in its name; none for one without.
using Async = std::optional<CUstream>;

void copy(CUmemorytype to_type, CUdeviceptr to, CUmemorytype from_type, CUdeviceptr from,
          size_t bytes, Async async = {}) {
  Stream& stream = Stream::resolve(async.value_or(nullptr));
  stream.copy(Copy::linear(to_type, to, from_type, from, bytes), !async);
}

/// A graph has no node for a copy that names its contexts.
void refuse_capture(CUstream handle) {
  const auto& capture = Stream::resolve(handle).capture;
  if (capture) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
               size_t bytes, Async async = {}) {
  Context::get(to_context).check();
  Context::get(from_context).check();
  copy(device, to, device, from, bytes, async);
}

/// CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER name their common fields alike.
template <class Shape>
void copy_box(const Shape* description, Async async = {}) {
  Stream& stream = Stream::resolve(async.value_or(nullptr));
  const Shape& s = deref(description);
  CUDA_MEMCPY3D box{};
  std::tie(box.srcXInBytes, box.srcY, box.srcMemoryType, box.srcHost, box.srcDevice, box.srcPitch) =
      std::tie(s.srcXInBytes, s.srcY, s.srcMemoryType, s.srcHost, s.srcDevice, s.srcPitch);
  std::tie(box.dstXInBytes, box.dstY, box.dstMemoryType, box.dstHost, box.dstDevice, box.dstPitch) =
      std::tie(s.dstXInBytes, s.dstY, s.dstMemoryType, s.dstHost, s.dstDevice, s.dstPitch);
  box.srcArray = s.srcArray;
  box.dstArray = s.dstArray;
  box.WidthInBytes = s.WidthInBytes;
  box.Height = s.Height;
  box.Depth = 1;
  if constexpr (requires { s.Depth; }) {
    std::tie(box.srcZ, box.srcHeight, box.dstZ, box.dstHeight, box.Depth) =
        std::tie(s.srcZ, s.srcHeight, s.dstZ, s.dstHeight, s.Depth);
  }
  stream.copy(Copy::make(box), !async);
}

/// One end of a copy to or from the first row of an array.
struct RowEnd {
  CUmemorytype type;
  CUdeviceptr address;  ///< In an array, the offset.
  CUarray array = nullptr;
};

RowEnd in_array(CUarray array, size_t offset) { return {CU_MEMORYTYPE_ARRAY, offset, array}; }

void copy_row(const RowEnd& to, const RowEnd& from, size_t bytes, Async async = {}) {
  CUDA_MEMCPY2D row{};
  std::tie(row.dstMemoryType, row.dstDevice, row.dstArray) =
      std::tie(to.type, to.address, to.array);
  std::tie(row.srcMemoryType, row.srcDevice, row.srcArray) =
      std::tie(from.type, from.address, from.array);
  row.dstHost = reinterpret_cast<void*>(to.address);
  row.srcHost = reinterpret_cast<void*>(from.address);
  row.dstXInBytes = to.array != nullptr ? to.address : 0;
  row.srcXInBytes = from.array != nullptr ? from.address : 0;
  row.WidthInBytes = bytes;
  row.Height = 1;
  copy_box(&row, async);
}

template <class Element>
void fill(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height,
          Async async = {}) {
  Stream& stream = Stream::resolve(async.value_or(nullptr));
  stream.fill(Fill::make({to, pitch, value, sizeof value, width, height}), !async);
}

CUdeviceptr at(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace

void cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copy(unified, to, unified, from, bytes);
}

void cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copy(unified, to, unified, from, bytes, stream);
}

void cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  copy(device, to, host, at(from), bytes);
}

void cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  copy(device, to, host, at(from), bytes, stream);
}

void cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  copy(host, at(to), device, from, bytes);
}

void cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copy(host, at(to), device, from, bytes, stream);
}

void cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copy(device, to, device, from, bytes);
}

void cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copy(device, to, device, from, bytes, stream);
}

void cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                  size_t bytes) {
  copy_peer(to, to_context, from, from_context, bytes);
}

void cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                       CUcontext from_context, size_t bytes, CUstream stream) {
  refuse_capture(stream);
  copy_peer(to, to_context, from, from_context, bytes, stream);
}

void cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t bytes) {
  copy_row(in_array(to, offset), {host, at(from)}, bytes);
}

void cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void* from, size_t bytes,
                          CUstream stream) {
  copy_row(in_array(to, offset), {host, at(from)}, bytes, stream);
}

void cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t bytes) {
  copy_row({host, at(to)}, in_array(from, offset), bytes);
}

void cuMemcpyAtoHAsync_v2(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  copy_row({host, at(to)}, in_array(from, offset), bytes, stream);
}

void cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  copy_row(in_array(to, offset), {device, from}, bytes);
}

void cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  copy_row({device, to}, in_array(from, offset), bytes);
}

void cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes) {
  copy_row(in_array(to, to_offset), in_array(from, from_offset), bytes);
}

void cuMemcpy2D_v2(const CUDA_MEMCPY2D* shape) { copy_box(shape); }

void cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* shape, CUstream stream) { copy_box(shape, stream); }

void cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* shape) { copy_box(shape); }

void cuMemcpy3D_v2(const CUDA_MEMCPY3D* shape) { copy_box(shape); }

void cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* shape, CUstream stream) { copy_box(shape, stream); }

void cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* shape) { copy_box(shape); }

void cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* shape, CUstream stream) {
  refuse_capture(stream);
  copy_box(shape, stream);
}

#if CUDA_VERSION >= 13000
/// They run in order, which is one of the orders that a batch allows.
void cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                           CUmemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                           CUstream handle) {
  refuse_capture(handle);
  Stream& stream = Stream::resolve(handle);
  require(stream.kind != Stream::Kind::legacy && count != 0 && attribute_count != 0 &&
          attribute_count <= count && deref(firsts) == 0);
  for (const CUmemcpyAttributes& each : array_of(attributes, attribute_count)) {
    require(each.srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_INVALID);
  }
  std::vector<Copy> copies;
  copies.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    copies.push_back(Copy::linear(unified, array_of(to, count)[i], unified,
                                  array_of(from, count)[i], array_of(sizes, count)[i]));
  }
  const auto alive = stream.share();
  for (Copy& each : copies) stream.copy(std::move(each), false);
}
#endif

void cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  fill(to, 0, value, count, 1);
}

void cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream);
}

void cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                     size_t height) {
  fill(to, pitch, value, width, height);
}

void cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                       size_t height, CUstream stream) {
  fill(to, pitch, value, width, height, stream);
}

void cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  fill(to, 0, value, count, 1);
}

void cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream);
}

void cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                      size_t height) {
  fill(to, pitch, value, width, height);
}

void cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                        size_t height, CUstream stream) {
  fill(to, pitch, value, width, height, stream);
}

void cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) { fill(to, 0, value, count, 1); }

void cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream);
}

void cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  fill(to, pitch, value, width, height);
}

void cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                        CUstream stream) {
  fill(to, pitch, value, width, height, stream);
}

}  // namespace cujit::sim::driver
