#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/ir/texture.hpp"

namespace cujit::sim {

/// A number for each channel, as it is stored or as a kernel gets it.
using Texel = std::array<std::uint32_t, 4>;

struct TexelFormat {
  enum class Kind : std::uint8_t { unsigned_, signed_, unorm, snorm, srgb, floating };
  /// All but the first two keep blocks of 4 by 4 texels.
  enum class Packing : std::uint8_t {
    plain,
    ten_bits,
    bc1,
    bc2,
    bc3,
    bc4,
    bc5,
    bc6,
    bc6_signed,
    bc7
  };

  Kind kind = Kind::unsigned_;
  std::uint8_t channels = 1;
  std::uint8_t bits = 8;  ///< Of a channel, once it is unpacked.
  Packing packing = Packing::plain;

  [[nodiscard]] constexpr bool is_integer() const { return kind <= Kind::signed_; }
  [[nodiscard]] constexpr bool is_signed() const {
    return kind == Kind::signed_ || kind == Kind::snorm;
  }
  [[nodiscard]] constexpr bool is_compressed() const { return packing >= Packing::bc1; }
  /// Of a texel, or of a block.
  [[nodiscard]] constexpr unsigned element_bytes() const {
    if (!is_compressed()) return packing == Packing::plain ? channels * bits / 8U : 4;
    return packing == Packing::bc1 || packing == Packing::bc4 ? 8 : 16;
  }
  /// The elements that a row or a column of texels takes.
  [[nodiscard]] constexpr std::uint64_t elements(std::uint64_t texels) const {
    return is_compressed() ? (texels + 3) / 4 : texels;
  }
};

/// A texture or surface object, as kernels see it.
struct Texture {
  enum class Edge : std::uint8_t { wrap, clamp, mirror, border };

  struct Level {
    std::uint64_t address = 0;
    /// The last counts slices: the depth, or the layers, or the faces of all cubes.
    std::array<std::int64_t, 3> size{1, 1, 1};
    std::uint64_t row_pitch = 0;
    std::uint64_t slice_pitch = 0;
  };

  TexelFormat format;
  Geometry geometry;
  std::vector<Level> levels;
  bool is_surface = false;
  bool is_buffer = false;  ///< Linear memory, which is only read by index.

  std::array<Edge, 3> edges{};
  std::array<float, 4> border{};
  bool is_normalized = false;
  bool blends_texels = false;
  bool blends_levels = false;
  bool is_seamless = false;
  bool is_anisotropic = false;
  float level_bias = 0;
  float least_level = 0;
  float greatest_level = 0;
};

}  // namespace cujit::sim
