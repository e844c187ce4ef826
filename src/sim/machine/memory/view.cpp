#include "sim/machine/memory/view.hpp"

#include <algorithm>
#include <deque>

#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/array.hpp"

namespace cujit::sim::machine {
namespace {

Texture::Level level_of(std::uint64_t address, std::size_t width, std::size_t height,
                        std::size_t slices, std::size_t row_pitch, std::size_t rows) {
  const auto size = [](std::size_t n) { return std::max<std::int64_t>(static_cast<int>(n), 1); };
  return {address, {size(width), size(height), size(slices)}, row_pitch, row_pitch * rows};
}

void add_level(Texture& texture, const Array& array) {
  texture.format = array.format;
  texture.geometry = array.geometry();
  texture.levels.push_back(level_of(array.base, array.descriptor.Width, array.descriptor.Height,
                                    array.slices(), array.pitch(), array.rows()));
}

/// Memory may turn out shorter than it is said to be. As on hardware, only a read finds that out.
Texture texture_over(const CUDA_RESOURCE_DESC& resource, const Device& device) {
  const auto limit = [&](CUdevice_attribute which) {
    return static_cast<std::size_t>(device.attribute(which));
  };
  Texture texture;
  require(resource.flags == 0);
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    add_level(texture, Array::get(resource.res.array.hArray));
    return texture;
  }
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
    for (const auto& level : Mipmap::get(resource.res.mipmap.hMipmappedArray).levels)
      add_level(texture, *level);
    return texture;
  }
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = resource.res.linear;
    texture.format = texel_format(linear.format, linear.numChannels);
    texture.is_buffer = true;
    const std::size_t count = std::min(linear.sizeInBytes / texture.format.element_bytes(),
                                       limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH));
    texture.levels = {{linear.devPtr, {static_cast<std::int64_t>(count), 1, 1}}};
  } else {
    require(resource.resType == CU_RESOURCE_TYPE_PITCH2D);
    const auto& rows = resource.res.pitch2D;
    texture.format = texel_format(rows.format, rows.numChannels);
    texture.geometry.axes = 2;
    require(rows.width - 1 < limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
            rows.height - 1 < limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
            rows.pitchInBytes <= limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
            rows.pitchInBytes % limit(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0 &&
            rows.width * texture.format.element_bytes() <= rows.pitchInBytes);
    texture.levels = {
        level_of(rows.devPtr, rows.width, rows.height, 1, rows.pitchInBytes, rows.height)};
  }
  const std::uint64_t address = texture.levels[0].address;
  require(address % limit(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0 &&
          !texture.format.is_compressed());
  Machine::get().memory.get(address);
  return texture;
}

void reinterpret(Texture& texture, const CUDA_RESOURCE_VIEW_DESC& view) {
  const TexelFormat format = texel_format(view.format);
  require(format.element_bytes() == texture.format.element_bytes());
  const bool expands = format.is_compressed() && !texture.format.is_compressed();
  require(expands ? texture.format.kind == TexelFormat::Kind::unsigned_ && texture.format.bits == 32
                  : format.is_compressed() == texture.format.is_compressed());
  texture.format = format;
  const std::int64_t faces = texture.geometry.is_cube ? 6 : 1;
  const std::int64_t layers = texture.geometry.is_layered ? texture.levels[0].size[2] / faces : 1;
  require(view.firstMipmapLevel <= view.lastMipmapLevel &&
          view.lastMipmapLevel < texture.levels.size() && view.firstLayer <= view.lastLayer &&
          view.lastLayer < layers);
  for (Texture::Level& level : texture.levels) {
    for (unsigned axis = 0; axis < 2 && expands; ++axis) level.size[axis] *= 4;
    if (!texture.geometry.is_layered) continue;
    level.address += view.firstLayer * static_cast<std::uint64_t>(faces) * level.slice_pitch;
    level.size[2] = (view.lastLayer - view.firstLayer + 1) * faces;
  }
  require(std::cmp_equal(view.width, texture.levels[0].size[0]) &&
          std::cmp_equal(std::max<std::size_t>(view.height, 1), texture.levels[0].size[1]));
  texture.levels.resize(view.lastMipmapLevel + std::size_t{1});
  texture.levels.erase(texture.levels.begin(), texture.levels.begin() + view.firstMipmapLevel);
}

void apply_sampling(Texture& texture, const CUDA_TEXTURE_DESC& how, bool is_mipmap) {
  using Kind = TexelFormat::Kind;
  using Edge = Texture::Edge;
  const auto has = [&](unsigned flag) { return (how.flags & flag) != 0; };
  require(!has(~unsigned{CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                         CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP}));
  require(texture.geometry.is_cube || !has(CU_TRSF_SEAMLESS_CUBEMAP));
  require(static_cast<unsigned>(how.filterMode | how.mipmapFilterMode) <= CU_TR_FILTER_MODE_LINEAR);
  TexelFormat& format = texture.format;
  require(format.kind != Kind::srgb || has(CU_TRSF_SRGB));
  if (format.is_integer() && format.bits < 32 && !has(CU_TRSF_READ_AS_INTEGER))
    format.kind = format.is_signed() ? Kind::snorm : Kind::unorm;
  if (format.kind == Kind::unorm && format.bits == 8 && has(CU_TRSF_SRGB)) format.kind = Kind::srgb;

  texture.is_normalized = has(CU_TRSF_NORMALIZED_COORDINATES) || texture.geometry.is_cube;
  for (unsigned axis = 0; axis < 3; ++axis) {
    require(static_cast<unsigned>(how.addressMode[axis]) <= CU_TR_ADDRESS_MODE_BORDER);
    const auto edge = static_cast<Edge>(how.addressMode[axis]);
    texture.edges[axis] = texture.is_normalized || edge == Edge::border ? edge : Edge::clamp;
  }
  std::ranges::copy(how.borderColor, texture.border.begin());
  texture.blends_texels = how.filterMode == CU_TR_FILTER_MODE_LINEAR;
  texture.blends_levels = how.mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR && is_mipmap;
  texture.is_seamless = has(CU_TRSF_SEAMLESS_CUBEMAP);
  texture.is_anisotropic = how.maxAnisotropy > 1;
  texture.level_bias = how.mipmapLevelBias;
  texture.least_level = how.minMipmapLevelClamp;
  texture.greatest_level = how.maxMipmapLevelClamp;
}

}  // namespace

View::View(Context& owner, const CUDA_RESOURCE_DESC& viewed, const CUDA_TEXTURE_DESC* how,
           const CUDA_RESOURCE_VIEW_DESC* seen_as)
    : resource{viewed},
      sampling{how != nullptr ? *how : CUDA_TEXTURE_DESC{}},
      reinterpretation{seen_as != nullptr ? *seen_as : CUDA_RESOURCE_VIEW_DESC{}},
      texture{texture_over(viewed, owner.device)},
      context_{owner.share()} {
  const bool is_array = viewed.resType == CU_RESOURCE_TYPE_ARRAY;
  const bool is_mipmap = viewed.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  texture.is_surface = how == nullptr;
  require(how != nullptr || (is_array && !texture.format.is_compressed()));
  require(seen_as == nullptr || is_array || is_mipmap);
  if (seen_as != nullptr) reinterpret(texture, *seen_as);
  if (how != nullptr) apply_sampling(texture, *how, is_mipmap);
}

std::uint64_t View::owner_id() const { return context_->id(); }

std::shared_ptr<const View> View::for_kernel(const Task& kernel, std::uint64_t handle) {
  View* view = find(reinterpret_cast<void*>(handle));
  const bool is_usable =
      view != nullptr && view->context_ == kernel.context && kernel.queued_as <= view->last_user_;
  return is_usable ? view->share() : nullptr;
}

void View::destroy() {
  if (!is_published()) return;
  last_user_ = Machine::get().scheduler.last_id();
  std::deque<std::shared_ptr<Object>>& lingering = context_->lingering;
  lingering.push_back(share());
  unpublish();
  const auto context = context_;
  const std::uint64_t oldest =
      context->pending.empty() ? UINT64_MAX : context->pending.begin()->first;
  while (!lingering.empty() && static_cast<View&>(*lingering.front()).last_user_ < oldest)
    lingering.pop_front();
}

}  // namespace cujit::sim::machine
