#include <algorithm>
#include <cstring>

#include "sim/machine/machine.hpp"
#include "sim/machine/memory/array.hpp"
#include "sim/machine/work/operation.hpp"

namespace cujit::sim::machine {
namespace {

/// a * b + c. No memory is large enough for a result that overflows.
std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  std::uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result));
  return result;
}

/// One end of a CUDA_MEMCPY3D.
struct End {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  std::size_t x, y, z, pitch, height;
  bool written = false;
};

Copy::Side locate(const End& end, const CUDA_MEMCPY3D& shape) {
  if (end.type == CU_MEMORYTYPE_ARRAY) {
    const Array& array = Array::get(end.array);
    const unsigned element = array.format.element_bytes();
    require(end.x % element == 0 && shape.WidthInBytes % element == 0 &&
            multiply_add(1, end.x, shape.WidthInBytes) <= array.row_bytes() &&
            multiply_add(1, end.y, shape.Height) <= array.rows() &&
            multiply_add(1, end.z, shape.Depth) <= array.slices());
    return locate({CU_MEMORYTYPE_DEVICE, nullptr, array.base, nullptr, end.x, end.y, end.z,
                   array.pitch(), array.rows(), end.written},
                  shape);
  }
  require(end.type == CU_MEMORYTYPE_HOST || end.type == CU_MEMORYTYPE_DEVICE ||
          end.type == CU_MEMORYTYPE_UNIFIED);
  const std::uint64_t base =
      end.type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uint64_t>(end.host) : end.device;
  require(base != 0);
  if (shape.Height > 1 || shape.Depth > 1) {
    require(end.pitch >= multiply_add(1, end.x, shape.WidthInBytes));
  }
  if (shape.Depth > 1) require(end.height >= multiply_add(1, end.y, shape.Height));

  Copy::Side side{.pitch = end.pitch, .slice_pitch = multiply_add(end.pitch, end.height, 0)};
  const auto offset = [&](std::uint64_t x, std::uint64_t y, std::uint64_t z) {
    return multiply_add(z, side.slice_pitch, multiply_add(y, side.pitch, x));
  };
  side.origin = multiply_add(1, base, offset(end.x, end.y, end.z));
  const std::uint64_t extent = offset(shape.WidthInBytes, shape.Height - 1, shape.Depth - 1);

  AddressSpace& memory = Machine::get().memory;
  if (memory.find(side.origin) != nullptr) {
    const Allocation& allocation = memory.get_for_transfer(side.origin, extent, end.written);
    side.host = allocation.is_host();
    side.host_pages = allocation.host_pages;
    side.shift = allocation.shift;
  } else {
    require(end.type != CU_MEMORYTYPE_DEVICE && !memory.is_simulated(base));
    side.pageable = side.host = true;
  }
  return side;
}

void copy_rows(const Copy::Side& to, const Copy::Side& from, const CUDA_MEMCPY3D& shape) {
  for (std::size_t z = 0; z < shape.Depth; ++z) {
    for (std::size_t y = 0; y < shape.Height; ++y) {
      std::memmove(
          reinterpret_cast<void*>(to.origin + to.shift + z * to.slice_pitch + y * to.pitch),
          reinterpret_cast<void*>(from.origin + from.shift + z * from.slice_pitch + y * from.pitch),
          shape.WidthInBytes);
    }
  }
}

}  // namespace

Copy Copy::make(const CUDA_MEMCPY3D& s) {
  if (s.WidthInBytes == 0 || s.Height == 0 || s.Depth == 0) return {.shape = s};
  return {.shape = s,
          .from = locate({s.srcMemoryType, s.srcHost, s.srcDevice, s.srcArray, s.srcXInBytes,
                          s.srcY, s.srcZ, s.srcPitch, s.srcHeight},
                         s),
          .to = locate({s.dstMemoryType, s.dstHost, s.dstDevice, s.dstArray, s.dstXInBytes, s.dstY,
                        s.dstZ, s.dstPitch, s.dstHeight, true},
                       s)};
}

Copy Copy::linear(CUmemorytype to_type, std::uint64_t to, CUmemorytype from_type,
                  std::uint64_t from, std::size_t bytes) {
  CUDA_MEMCPY3D shape{};
  shape.dstMemoryType = to_type;
  shape.dstHost = reinterpret_cast<void*>(to);
  shape.dstDevice = to;
  shape.srcMemoryType = from_type;
  shape.srcHost = reinterpret_cast<void*>(from);
  shape.srcDevice = from;
  shape.WidthInBytes = bytes;
  shape.Height = shape.Depth = 1;
  return make(shape);
}

void Copy::stage() {
  staged = std::make_shared<std::vector<std::byte>>(bytes());
  const Side packed{.origin = reinterpret_cast<std::uint64_t>(staged->data()),
                    .pitch = shape.WidthInBytes,
                    .slice_pitch = shape.WidthInBytes * shape.Height,
                    .host = true};
  copy_rows(packed, from, shape);
  from = packed;
}

void Copy::run() const {
  if (bytes() != 0) copy_rows(to, from, shape);
}

Fill Fill::make(const CUDA_MEMSET_NODE_PARAMS& shape) {
  const unsigned element = shape.elementSize;
  require(element == 1 || element == 2 || element == 4);
  if (shape.width == 0 || shape.height == 0) return {shape};
  const std::uint64_t row = multiply_add(shape.width, element, 0);
  require(shape.dst % element == 0);
  if (shape.height > 1) require(shape.pitch >= row && shape.pitch % element == 0);
  const Allocation& allocation = Machine::get().memory.get_for_transfer(
      shape.dst, multiply_add(shape.height - 1, shape.pitch, row), true);
  return {shape, allocation.is_host(),
          !allocation.is_host() && allocation.kind != MemoryKind::mapping, allocation.host_pages,
          allocation.shift};
}

void Fill::run() const {
  for (std::size_t y = 0; y < shape.height && shape.width != 0; ++y) {
    const std::uint64_t row = shape.dst + shift + y * shape.pitch;
    if (shape.value == 0 && may_drop_pages) {
      Arena::zero(row, shape.width * shape.elementSize);
      continue;
    }
    // One element, then copies of all that is filled so far, in pieces that stay in the cache.
    auto* bytes = reinterpret_cast<std::byte*>(row);
    const std::size_t total = shape.width * shape.elementSize;
    std::memcpy(bytes, &shape.value, shape.elementSize);
    for (std::size_t done = shape.elementSize; done < total;) {
      const std::size_t piece = std::min({done, total - done, std::size_t{16} << 10});
      std::memcpy(bytes + done, bytes, piece);
      done += piece;
    }
  }
}

}  // namespace cujit::sim::machine
