// The copies to and from arrays whose offsets and widths count bytes.

#include <algorithm>
#include <optional>

#include "sim/api/runtime/channels.hpp"
#include "sim/machine/memory/array_format.hpp"

namespace cujit::sim::runtime {
namespace {

struct CopyEnd {
  cudaArray_const_t array = nullptr;
  size_t x = 0;
  size_t y = 0;
  const void* memory = nullptr;
  size_t pitch = 0;
};

CopyEnd in_memory(const void* memory, size_t pitch = 0) { return {nullptr, 0, 0, memory, pitch}; }

void copy_rectangle(const CopyEnd& to, const CopyEnd& from, size_t width, size_t height,
                    cudaMemcpyKind kind, std::optional<cudaStream_t> stream = {}) {
  const CUDA_MEMCPY3D shape =
      copy_shape_in_bytes({const_cast<cudaArray_t>(from.array),
                           {from.x, from.y, 0},
                           {const_cast<void*>(from.memory), from.pitch, 0, 0},
                           const_cast<cudaArray_t>(to.array),
                           {to.x, to.y, 0},
                           {const_cast<void*>(to.memory), to.pitch, 0, 0},
                           {width, height, 1},
                           kind});
  check(stream ? cuMemcpy3DAsync(&shape, *stream) : cuMemcpy3D(&shape));
}

/// Of an array, once it is known to hold `bytes` from there on; else 0.
size_t row_bytes_of(const CopyEnd& end, size_t bytes) {
  if (end.array == nullptr) return 0;
  const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(end.array);
  const TexelFormat format = machine::texel_format(shape.Format, shape.NumChannels);
  const size_t row = format.elements(shape.Width) * format.element_bytes();
  const size_t rows = std::max<size_t>(format.elements(shape.Height), 1);
  require(end.x < row && end.y < rows && bytes <= (rows - end.y) * row - end.x);
  return row;
}

/// The bytes run on from the end of one row of an array into the next.
void copy_run(CopyEnd to, CopyEnd from, size_t bytes, cudaMemcpyKind kind,
              std::optional<cudaStream_t> stream = {}) {
  const std::pair<CopyEnd&, size_t> ends[] = {{to, row_bytes_of(to, bytes)},
                                              {from, row_bytes_of(from, bytes)}};
  while (bytes != 0) {
    size_t width = bytes;
    for (const auto& [end, row] : ends) width = row != 0 ? std::min(width, row - end.x) : width;
    size_t height = bytes / width;
    for (const auto& [end, row] : ends) height = row == 0 || row == width ? height : 1;
    to.pitch = from.pitch = width;
    copy_rectangle(to, from, width, height, kind, stream);
    bytes -= width * height;
    for (const auto& [end, row] : ends) {
      if (row == 0) {
        end.memory = static_cast<const char*>(end.memory) + width * height;
      } else {
        end.y += (end.x + width * height) / row;
        end.x = (end.x + width * height) % row;
      }
    }
  }
}

}  // namespace

void cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  copy_rectangle({to, x, y}, in_memory(from, pitch), width, height, kind);
}

void cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  copy_rectangle({to, x, y}, in_memory(from, pitch), width, height, kind, stream);
}

void cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                           size_t width, size_t height, cudaMemcpyKind kind) {
  copy_rectangle(in_memory(to, pitch), {from, x, y}, width, height, kind);
}

void cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                size_t width, size_t height, cudaMemcpyKind kind,
                                cudaStream_t stream) {
  copy_rectangle(in_memory(to, pitch), {from, x, y}, width, height, kind, stream);
}

void cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                              size_t from_x, size_t from_y, size_t width, size_t height,
                              cudaMemcpyKind kind) {
  copy_rectangle({to, to_x, to_y}, {from, from_x, from_y}, width, height, kind);
}

void cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                       cudaMemcpyKind kind) {
  copy_run({to, x, y}, in_memory(from), bytes, kind);
}

void cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  copy_run({to, x, y}, in_memory(from), bytes, kind, stream);
}

void cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                         cudaMemcpyKind kind) {
  copy_run(in_memory(to), {from, x, y}, bytes, kind);
}

void cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  copy_run(in_memory(to), {from, x, y}, bytes, kind, stream);
}

void cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                            size_t from_x, size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  copy_run({to, to_x, to_y}, {from, from_x, from_y}, bytes, kind);
}

}  // namespace cujit::sim::runtime
