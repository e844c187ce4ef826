#include "sim/api/driver/common.hpp"
#include "sim/machine/memory/array.hpp"
#include "sim/machine/memory/view.hpp"

namespace cujit::sim::driver {
namespace {

unsigned long long create_view(const CUDA_RESOURCE_DESC* resource,
                               const CUDA_TEXTURE_DESC* sampling,
                               const CUDA_RESOURCE_VIEW_DESC* seen_as) {
  return reinterpret_cast<std::uintptr_t>(
      View::create(Context::current(), deref(resource), sampling, seen_as).handle());
}

View& view_of(unsigned long long object) {
  View& view = View::get(reinterpret_cast<void*>(object));
  require(view.is_published());
  return view;
}

/// Hardware reports no error for a handle that is null or destroyed.
void destroy_view(unsigned long long object) {
  if (View* view = View::find(reinterpret_cast<void*>(object))) view->destroy();
}

}  // namespace

void cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  store_new(array, [&] { return Array::create(Context::current(), deref(shape)).handle(); });
}

void cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  const CUDA_ARRAY3D_DESCRIPTOR whole{deref(shape).Width, shape->Height,      0,
                                      shape->Format,      shape->NumChannels, 0};
  driver::cuArray3DCreate_v2(array, &whole);
}

void cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  deref(shape) = Array::get(array).descriptor;
}

void cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  const CUDA_ARRAY3D_DESCRIPTOR& whole = Array::get(array).descriptor;
  require(whole.Depth == 0);
  deref(shape) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
}

void cuArrayDestroy(CUarray array) {
  require(!Array::get(array).is_level);
  Array::get(array).destroy();
}

void cuMipmappedArrayCreate(CUmipmappedArray* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                            unsigned levels) {
  store_new(mipmap,
            [&] { return Mipmap::create(Context::current(), deref(shape), levels).handle(); });
}

void cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray mipmap, unsigned level) {
  require(level < Mipmap::get(mipmap).levels.size());
  deref(array) = Mipmap::get(mipmap).levels[level]->handle();
}

void cuMipmappedArrayDestroy(CUmipmappedArray mipmap) { Mipmap::get(mipmap).destroy(); }

void cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                       const CUDA_TEXTURE_DESC* sampling,
                       const CUDA_RESOURCE_VIEW_DESC* reinterpreted) {
  store_new(texture, [&] { return create_view(resource, &deref(sampling), reinterpreted); });
}

void cuTexObjectDestroy(CUtexObject texture) { destroy_view(texture); }

void cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  deref(resource) = view_of(texture).resource;
}

void cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampling, CUtexObject texture) {
  deref(sampling) = view_of(texture).sampling;
}

void cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject texture) {
  deref(view) = view_of(texture).reinterpretation;
}

void cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  store_new(surface, [&] { return create_view(resource, nullptr, nullptr); });
}

void cuSurfObjectDestroy(CUsurfObject surface) { destroy_view(surface); }

void cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  deref(resource) = view_of(surface).resource;
}

void cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels,
                                        CUdevice device) {
  texel_format(format, channels);
  deref(width) = static_cast<size_t>(
      device_at(device).attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH));
}

}  // namespace cujit::sim::driver
