#include "sim/machine/memory/array.hpp"

#include <algorithm>
#include <bit>

#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

/// Whether the device's limits allow it. Those of one kind of array are consecutive attributes.
bool is_within_limits(const Device& device, const CUDA_ARRAY3D_DESCRIPTOR& shape, Geometry kind) {
  const auto fits = [&](CUdevice_attribute first, std::initializer_list<std::size_t> sizes) {
    const int* limit = &device.profile.attributes[first];
    return std::ranges::all_of(sizes,
                               [&](auto size) { return std::cmp_less_equal(size, *limit++); });
  };
  const std::size_t x = shape.Width;
  const std::size_t y = shape.Height;
  const std::size_t z = shape.Depth;
  if (kind.is_cube) {
    return kind.is_layered ? fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH, {x, z})
                           : fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH, {x});
  }
  if (kind.is_layered) {
    return kind.axes == 1 ? fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH, {x, z})
                          : fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, {x, y, z});
  }
  const bool is_surface = (shape.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0;
  if (kind.axes == 1) {
    return fits(is_surface ? CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH
                           : CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH,
                {x});
  }
  if (kind.axes == 2) {
    return fits((shape.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) != 0
                    ? CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH
                    : CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                {x, y});
  }
  return fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, {x, y, z}) ||
         (!is_surface && fits(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE, {x, y, z}));
}

}  // namespace

Array::Array(Context& owner, const CUDA_ARRAY3D_DESCRIPTOR& wanted)
    : descriptor{wanted},
      format{texel_format(wanted.Format, wanted.NumChannels)},
      owner_{owner.id()} {
  const bool is_layered = (wanted.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  require(wanted.Width != 0 && is_within_limits(owner.device, wanted, geometry()));
  require(is_layered ? wanted.Depth != 0 : wanted.Height != 0 || wanted.Depth == 0);
  if ((wanted.Flags & CUDA_ARRAY3D_CUBEMAP) != 0) {
    require(wanted.Width == wanted.Height &&
            (is_layered ? wanted.Depth % 6 == 0 : wanted.Depth == 6));
  }
  if ((wanted.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) != 0)
    require(wanted.Height != 0 && wanted.Depth == 0);
  if ((wanted.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0)
    fail_unsupported("a sparse array, or one that is mapped later");
  require(wanted.Flags < CUDA_ARRAY3D_DEPTH_TEXTURE);
  if (format.is_compressed()) {
    require(wanted.Height != 0);
    require((wanted.Flags & CUDA_ARRAY3D_SURFACE_LDST) == 0, CUDA_ERROR_NOT_SUPPORTED);
  }
  base = allocate(MemoryKind::device, pitch() * rows() * slices());
}

Geometry Array::geometry() const {
  Geometry shape{1, (descriptor.Flags & CUDA_ARRAY3D_LAYERED) != 0,
                 (descriptor.Flags & CUDA_ARRAY3D_CUBEMAP) != 0};
  if (descriptor.Height != 0)
    shape.axes = descriptor.Depth == 0 || shape.is_layered || shape.is_cube ? 2 : 3;
  return shape;
}

void Array::destroy() {
  const auto self = share();
  free_device_memory(base);
  retire();
}

Mipmap::Mipmap(Context& owner, CUDA_ARRAY3D_DESCRIPTOR shape, unsigned count) {
  const bool has_depth = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) == 0;
  const auto most =
      std::bit_width(std::max({shape.Width, shape.Height, has_depth ? shape.Depth : 0}));
  const auto halve = [](std::size_t& size) { size = size > 1 ? size / 2 : size; };
  try {
    do {
      levels.push_back(Array::create(owner, shape).share());
      levels.back()->is_level = true;
      halve(shape.Width), halve(shape.Height);
      if (has_depth) halve(shape.Depth);
    } while (levels.size() < std::min<std::size_t>(count, static_cast<std::size_t>(most)));
  } catch (const Failure&) {
    for (const auto& level : levels) level->destroy();
    throw;
  }
}

void Mipmap::destroy() {
  const auto self = share();
  for (const auto& level : levels) level->destroy();
  retire();
}

}  // namespace cujit::sim::machine
