#include "sim/api/runtime/channels.hpp"

#include <algorithm>

#include "sim/machine/memory/array_format.hpp"

namespace cujit::sim::runtime {
namespace {

struct ChannelRow {
  cudaChannelFormatKind kind;
  int bits;
  CUarray_format format;
  unsigned channels = 0;  ///< If the kind says.
};

constexpr ChannelRow channel_rows[] = {
    {cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
    {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
    {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
    {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
    {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
    {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
    {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
    {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT},
    {cudaChannelFormatKindUnsignedNormalized8X1, 8, CU_AD_FORMAT_UNORM_INT8X1, 1},
    {cudaChannelFormatKindUnsignedNormalized8X2, 8, CU_AD_FORMAT_UNORM_INT8X2, 2},
    {cudaChannelFormatKindUnsignedNormalized8X4, 8, CU_AD_FORMAT_UNORM_INT8X4, 4},
    {cudaChannelFormatKindUnsignedNormalized16X1, 16, CU_AD_FORMAT_UNORM_INT16X1, 1},
    {cudaChannelFormatKindUnsignedNormalized16X2, 16, CU_AD_FORMAT_UNORM_INT16X2, 2},
    {cudaChannelFormatKindUnsignedNormalized16X4, 16, CU_AD_FORMAT_UNORM_INT16X4, 4},
    {cudaChannelFormatKindSignedNormalized8X1, 8, CU_AD_FORMAT_SNORM_INT8X1, 1},
    {cudaChannelFormatKindSignedNormalized8X2, 8, CU_AD_FORMAT_SNORM_INT8X2, 2},
    {cudaChannelFormatKindSignedNormalized8X4, 8, CU_AD_FORMAT_SNORM_INT8X4, 4},
    {cudaChannelFormatKindSignedNormalized16X1, 16, CU_AD_FORMAT_SNORM_INT16X1, 1},
    {cudaChannelFormatKindSignedNormalized16X2, 16, CU_AD_FORMAT_SNORM_INT16X2, 2},
    {cudaChannelFormatKindSignedNormalized16X4, 16, CU_AD_FORMAT_SNORM_INT16X4, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed1, 8, CU_AD_FORMAT_BC1_UNORM, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed1SRGB, 8, CU_AD_FORMAT_BC1_UNORM_SRGB, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed2, 8, CU_AD_FORMAT_BC2_UNORM, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed2SRGB, 8, CU_AD_FORMAT_BC2_UNORM_SRGB, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed3, 8, CU_AD_FORMAT_BC3_UNORM, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed3SRGB, 8, CU_AD_FORMAT_BC3_UNORM_SRGB, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed7, 8, CU_AD_FORMAT_BC7_UNORM, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed7SRGB, 8, CU_AD_FORMAT_BC7_UNORM_SRGB, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed4, 8, CU_AD_FORMAT_BC4_UNORM, 1},
    {cudaChannelFormatKindSignedBlockCompressed4, 8, CU_AD_FORMAT_BC4_SNORM, 1},
    {cudaChannelFormatKindUnsignedBlockCompressed5, 8, CU_AD_FORMAT_BC5_UNORM, 2},
    {cudaChannelFormatKindSignedBlockCompressed5, 8, CU_AD_FORMAT_BC5_SNORM, 2},
    {cudaChannelFormatKindUnsignedBlockCompressed6H, 16, CU_AD_FORMAT_BC6H_UF16, 3},
    {cudaChannelFormatKindSignedBlockCompressed6H, 16, CU_AD_FORMAT_BC6H_SF16, 3},
    {cudaChannelFormatKindUnsignedNormalized1010102, 10, CU_AD_FORMAT_UNORM_INT_101010_2, 4},
    {cudaChannelFormatKindNV12, 8, CU_AD_FORMAT_NV12, 3},
};

cudaChannelFormatDesc describe_channels(const ChannelRow& row, unsigned count) {
  const auto bits = [&](unsigned i) {
    return i >= count ? 0 : i == 3 && row.bits == 10 ? 2 : row.bits;
  };
  return {bits(0), bits(1), bits(2), bits(3), row.kind};
}

}  // namespace

ArrayFormat array_format(const cudaChannelFormatDesc* channels) {
  const cudaChannelFormatDesc& given = deref(channels);
  const unsigned count = given.w != 0 ? 4 : given.z != 0 ? 3 : given.y != 0 ? 2 : 1;
  const auto* row = std::ranges::find_if(channel_rows, [&](const ChannelRow& each) {
    const cudaChannelFormatDesc same = describe_channels(each, count);
    return (each.channels != 0 ? each.channels == count : count != 3) && same.f == given.f &&
           same.x == given.x && same.y == given.y && same.z == given.z && same.w == given.w;
  });
  require(row != std::end(channel_rows), cudaErrorInvalidChannelDescriptor);
  return {row->format, count};
}

cudaChannelFormatDesc channels_of(ArrayFormat format) {
  const auto* row = std::ranges::find(channel_rows, format.format, &ChannelRow::format);
  require(row != std::end(channel_rows), cudaErrorInvalidChannelDescriptor);
  return describe_channels(*row, format.channels);
}

CUDA_ARRAY3D_DESCRIPTOR shape_of(cudaArray_const_t array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  drive(cuArray3DGetDescriptor, &shape, const_cast<cudaArray_t>(array));
  return shape;
}

std::pair<size_t, size_t> element_of(cudaArray_const_t array) {
  if (array == nullptr) return {1, 1};
  const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(array);
  const TexelFormat format = machine::texel_format(shape.Format, shape.NumChannels);
  return {format.element_bytes(), format.is_compressed() ? 4 : 1};
}

}  // namespace cujit::sim::runtime
