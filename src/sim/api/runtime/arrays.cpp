// Arrays, and the texture and surface objects over them.

#include <algorithm>

#include "sim/api/runtime/channels.hpp"

namespace cujit::sim::runtime {
namespace {

CUDA_ARRAY3D_DESCRIPTOR array_shape(const cudaChannelFormatDesc* channels, const cudaExtent& extent,
                                    unsigned flags) {
  const auto [format, count] = array_format(channels);
  return {extent.width, extent.height, extent.depth, format, count, flags};
}

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc* resource) {
  const auto& from = deref(resource).res;
  CUDA_RESOURCE_DESC to{};
  to.resType = static_cast<CUresourcetype>(resource->resType);
  if (resource->resType == cudaResourceTypeLinear) {
    const auto [format, count] = array_format(&from.linear.desc);
    to.res.linear = {as_driver<CUdeviceptr>(from.linear.devPtr), format, count,
                     from.linear.sizeInBytes};
  } else if (resource->resType == cudaResourceTypePitch2D) {
    const auto& rows = from.pitch2D;
    const auto [format, count] = array_format(&rows.desc);
    to.res.pitch2D = {as_driver<CUdeviceptr>(rows.devPtr),
                      format,
                      count,
                      rows.width,
                      rows.height,
                      rows.pitchInBytes};
  } else {
    to.res.array.hArray = as_driver<CUarray>(from.array.array);  // Or a mipmap, in the same place.
  }
  return to;
}

cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc to{};
  to.resType = static_cast<cudaResourceType>(resource.resType);
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& from = resource.res.linear;
    to.res.linear = {reinterpret_cast<void*>(from.devPtr),
                     channels_of({from.format, from.numChannels}), from.sizeInBytes};
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& from = resource.res.pitch2D;
    to.res.pitch2D = {reinterpret_cast<void*>(from.devPtr),
                      channels_of({from.format, from.numChannels}), from.width, from.height,
                      from.pitchInBytes};
  } else {
    to.res.array.array = reinterpret_cast<cudaArray_t>(resource.res.array.hArray);
  }
  return to;
}

cudaChannelFormatDesc channels_in(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeLinear) return resource.res.linear.desc;
  if (resource.resType == cudaResourceTypePitch2D) return resource.res.pitch2D.desc;
  cudaArray_t array = resource.res.array.array;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    drive(cuMipmappedArrayGetLevel, &array, resource.res.mipmap.mipmap, 0);
  const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(array);
  return channels_of({shape.Format, shape.NumChannels});
}

/// Only integers of 8 and 16 bits can be normalized, and no others can be filtered.
void check_sampling(const cudaResourceDesc& resource, const cudaTextureDesc& how) {
  const cudaChannelFormatDesc channels = channels_in(resource);
  const bool is_integer = channels.f <= cudaChannelFormatKindUnsigned;
  if (how.readMode == cudaReadModeNormalizedFloat) {
    require(channels.f > cudaChannelFormatKindFloat || (is_integer && channels.x < 32),
            cudaErrorInvalidNormSetting);
  } else {
    require(!is_integer || how.filterMode != cudaFilterModeLinear, cudaErrorInvalidFilterSetting);
  }
}

constexpr std::pair<int cudaTextureDesc::*, unsigned> sampling_flags[] = {
    {&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
    {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
    {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
    {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP}};

/// The members that the runtime and the driver name alike.
template <class To, class From>
To common_sampling(const From& from) {
  To to{};
  const auto assign = []<class T>(T& target, auto value) { target = static_cast<T>(value); };
  for (int axis = 0; axis < 3; ++axis) assign(to.addressMode[axis], from.addressMode[axis]);
  assign(to.filterMode, from.filterMode);
  assign(to.mipmapFilterMode, from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  std::ranges::copy(from.borderColor, to.borderColor);
  return to;
}

}  // namespace

void cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                       unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = array_shape(channels, extent, flags);
  drive(cuArray3DCreate, array, &shape);
}

void cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                     size_t height, unsigned flags) {
  runtime::cudaMalloc3DArray(array, channels, {width, height, 0}, flags);
}

void cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap, const cudaChannelFormatDesc* channels,
                              cudaExtent extent, unsigned levels, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = array_shape(channels, extent, flags);
  drive(cuMipmappedArrayCreate, mipmap, &shape, levels);
}

void cudaFreeArray(cudaArray_t array) {
  if (array != nullptr) drive(cuArrayDestroy, array);
}

void cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  if (mipmap != nullptr) drive(cuMipmappedArrayDestroy, mipmap);
}

void cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap,
                                unsigned level) {
  drive(cuMipmappedArrayGetLevel, array, const_cast<cudaMipmappedArray_t>(mipmap), level);
}

void cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                      cudaArray_t array) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(array);
  if (channels != nullptr) *channels = channels_of({shape.Format, shape.NumChannels});
  if (extent != nullptr) *extent = {shape.Width, shape.Height, shape.Depth};
  if (flags != nullptr) *flags = shape.Flags;
}

void cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  runtime::cudaArrayGetInfo(&deref(channels), nullptr, nullptr, const_cast<cudaArray_t>(array));
}

void cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channels,
                                          int device) {
  const auto [format, count] = array_format(channels);
  check(cuDeviceGetTexture1DLinearMaxWidth(width, format, count, device));
}

void cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                             const cudaTextureDesc* how, const cudaResourceViewDesc* view) {
  const CUDA_RESOURCE_DESC viewed = driver_resource(resource);
  auto sampling = common_sampling<CUDA_TEXTURE_DESC>(deref(how));
  if (view == nullptr) check_sampling(*resource, *how);
  if (how->readMode == cudaReadModeElementType) sampling.flags = CU_TRSF_READ_AS_INTEGER;
  for (const auto& [member, flag] : sampling_flags) sampling.flags |= how->*member != 0 ? flag : 0;
  drive(cuTexObjectCreate, texture, &viewed, &sampling, view);
}

void cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  CUDA_RESOURCE_DESC found{};
  check(cuTexObjectGetResourceDesc(&found, texture));
  deref(resource) = runtime_resource(found);
}

void cudaGetTextureObjectTextureDesc(cudaTextureDesc* how, cudaTextureObject_t texture) {
  CUDA_TEXTURE_DESC found{};
  check(cuTexObjectGetTextureDesc(&found, texture));
  deref(how) = common_sampling<cudaTextureDesc>(found);
  if ((found.flags & CU_TRSF_READ_AS_INTEGER) == 0) how->readMode = cudaReadModeNormalizedFloat;
  for (const auto& [member, flag] : sampling_flags) how->*member = (found.flags & flag) != 0;
}

void cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  const CUDA_RESOURCE_DESC viewed = driver_resource(resource);
  check(cuSurfObjectCreate(surface, &viewed));
}

void cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  CUDA_RESOURCE_DESC found{};
  check(cuSurfObjectGetResourceDesc(&found, surface));
  deref(resource) = runtime_resource(found);
}

}  // namespace cujit::sim::runtime
