#pragma once

// The values of texels. The arithmetic is what a Hopper GPU was measured to do.

#include <cstddef>

#include "sim/exec/texture/texture.hpp"

namespace cujit::sim::texture {

/// Weights are in units of this fraction.
inline constexpr int whole_weight = 256;

/// The stored channels of an element, extended by their sign. `index` is a texel of a block.
Texel unpack(const TexelFormat& format, const std::byte* element, unsigned index);
Texel unpack_block(const TexelFormat& format, const std::byte* block, unsigned index);
Texel unpack_bc6(const std::byte* block, unsigned texel, bool is_signed);
Texel unpack_bc7(const std::byte* block, unsigned texel);

/// The stored channels that stand for a border colour.
Texel border_texel(const TexelFormat& format, const std::array<float, 4>& color);
/// Writes the element for the values of a formatted store.
void pack(const TexelFormat& format, const Texel& values, std::byte* element);

/// What a kernel gets for stored channels.
Texel convert(const TexelFormat& format, const Texel& stored);
/// What it gets for a weighted sum of `squares` times four. Those of weight 0 are not read.
Texel blend(const TexelFormat& format, const Texel* stored, const std::int16_t* weights,
            unsigned squares);

/// For results that are asked for as f16.
std::uint32_t narrow_to_half(std::uint32_t float_bits);

}  // namespace cujit::sim::texture
