#include "sim/machine/memory/array_format.hpp"

#include <utility>

#include "sim/machine/failure.hpp"

namespace cujit::sim::machine {
namespace {

struct NamedFormat {
  unsigned name;
  TexelFormat format;  ///< With no channels, it may have 1, 2 or 4.
};

constexpr auto array_formats = [] {
  using enum TexelFormat::Kind;
  using enum TexelFormat::Packing;
  return std::to_array<NamedFormat>({
      {CU_AD_FORMAT_UNSIGNED_INT8, {unsigned_, 0, 8}},
      {CU_AD_FORMAT_SIGNED_INT8, {signed_, 0, 8}},
      {CU_AD_FORMAT_UNSIGNED_INT16, {unsigned_, 0, 16}},
      {CU_AD_FORMAT_SIGNED_INT16, {signed_, 0, 16}},
      {CU_AD_FORMAT_UNSIGNED_INT32, {unsigned_, 0, 32}},
      {CU_AD_FORMAT_SIGNED_INT32, {signed_, 0, 32}},
      {CU_AD_FORMAT_HALF, {floating, 0, 16}},
      {CU_AD_FORMAT_FLOAT, {floating, 0, 32}},
      {CU_AD_FORMAT_UNORM_INT8X1, {unorm, 1, 8}},
      {CU_AD_FORMAT_UNORM_INT8X2, {unorm, 2, 8}},
      {CU_AD_FORMAT_UNORM_INT8X4, {unorm, 4, 8}},
      {CU_AD_FORMAT_UNORM_INT16X1, {unorm, 1, 16}},
      {CU_AD_FORMAT_UNORM_INT16X2, {unorm, 2, 16}},
      {CU_AD_FORMAT_UNORM_INT16X4, {unorm, 4, 16}},
      {CU_AD_FORMAT_SNORM_INT8X1, {snorm, 1, 8}},
      {CU_AD_FORMAT_SNORM_INT8X2, {snorm, 2, 8}},
      {CU_AD_FORMAT_SNORM_INT8X4, {snorm, 4, 8}},
      {CU_AD_FORMAT_SNORM_INT16X1, {snorm, 1, 16}},
      {CU_AD_FORMAT_SNORM_INT16X2, {snorm, 2, 16}},
      {CU_AD_FORMAT_SNORM_INT16X4, {snorm, 4, 16}},
      {CU_AD_FORMAT_BC1_UNORM, {unorm, 4, 8, bc1}},
      {CU_AD_FORMAT_BC1_UNORM_SRGB, {srgb, 4, 8, bc1}},
      {CU_AD_FORMAT_BC2_UNORM, {unorm, 4, 8, bc2}},
      {CU_AD_FORMAT_BC2_UNORM_SRGB, {srgb, 4, 8, bc2}},
      {CU_AD_FORMAT_BC3_UNORM, {unorm, 4, 8, bc3}},
      {CU_AD_FORMAT_BC3_UNORM_SRGB, {srgb, 4, 8, bc3}},
      {CU_AD_FORMAT_BC4_UNORM, {unorm, 1, 16, bc4}},
      {CU_AD_FORMAT_BC4_SNORM, {snorm, 1, 16, bc4}},
      {CU_AD_FORMAT_BC5_UNORM, {unorm, 2, 16, bc5}},
      {CU_AD_FORMAT_BC5_SNORM, {snorm, 2, 16, bc5}},
      {CU_AD_FORMAT_BC6H_UF16, {floating, 3, 16, bc6}},
      {CU_AD_FORMAT_BC6H_SF16, {floating, 3, 16, bc6_signed}},
      {CU_AD_FORMAT_BC7_UNORM, {unorm, 4, 8, bc7}},
      {CU_AD_FORMAT_BC7_UNORM_SRGB, {srgb, 4, 8, bc7}},
#if CUDA_VERSION >= 12080
      {CU_AD_FORMAT_UNORM_INT_101010_2, {unorm, 4, 16, ten_bits}},
#endif
  });
}();

}  // namespace

TexelFormat texel_format(CUarray_format format, unsigned channels) {
  if (format > CU_AD_FORMAT_BC7_UNORM_SRGB && format < CU_AD_FORMAT_UNORM_INT8X1)
    fail_unsupported("an array in a YUV format");
  for (auto [name, found] : array_formats) {
    if (name != format) continue;
    require(found.channels != 0 ? found.channels == channels
                                : channels == 1 || channels == 2 || channels == 4);
    found.channels = static_cast<std::uint8_t>(channels);
    return found;
  }
  fail(CUDA_ERROR_INVALID_VALUE);
}

TexelFormat texel_format(CUresourceViewFormat format) {
  require(format != CU_RES_VIEW_FORMAT_NONE && format <= CU_RES_VIEW_FORMAT_UNSIGNED_BC7);
  if (format < CU_RES_VIEW_FORMAT_UNSIGNED_BC1) {
    // They come in threes, in the order of the table.
    const unsigned index = format - 1U;
    return texel_format(static_cast<CUarray_format>(array_formats[index / 3].name),
                        1U << index % 3);
  }
  constexpr std::pair<CUarray_format, unsigned> compressed[] = {
      {CU_AD_FORMAT_BC1_UNORM, 4}, {CU_AD_FORMAT_BC2_UNORM, 4}, {CU_AD_FORMAT_BC3_UNORM, 4},
      {CU_AD_FORMAT_BC4_UNORM, 1}, {CU_AD_FORMAT_BC4_SNORM, 1}, {CU_AD_FORMAT_BC5_UNORM, 2},
      {CU_AD_FORMAT_BC5_SNORM, 2}, {CU_AD_FORMAT_BC6H_UF16, 3}, {CU_AD_FORMAT_BC6H_SF16, 3},
      {CU_AD_FORMAT_BC7_UNORM, 4}};
  const auto [name, channels] = compressed[format - CU_RES_VIEW_FORMAT_UNSIGNED_BC1];
  return texel_format(name, channels);
}

}  // namespace cujit::sim::machine
