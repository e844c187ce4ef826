#pragma once

// What the instructions on textures and surfaces keep.

#include <cstdint>

namespace cujit::sim {

/// The shape of an image, or the shape that an instruction takes it to have.
struct Geometry {
  std::uint8_t axes = 1;  ///< Of one layer, or of one face of a cube.
  bool is_layered = false;
  bool is_cube = false;
};

/// The detail of `sample`. Its sources are the object, the layer and three coordinates; then a
/// level, or two gradients of three numbers, if it takes them; then three offsets, if it does.
struct SampleRequest {
  enum class Level : std::uint8_t { base, given, from_gradients };

  Geometry geometry;
  Level level = Level::base;
  bool has_indices = false;  ///< Whether coordinates and level are integers.
  bool has_offsets = false;
  int gathered = -1;  ///< The channel of `tld4`.
};

/// The detail of `surface_load`, `surface_store` and `surface_reduce`. Their sources are the
/// object, the layer, three coordinates and any values.
struct SurfaceRequest {
  enum class Outside : std::uint8_t { trap, clamp, zero };

  Geometry geometry;
  Outside outside = Outside::trap;
  bool is_formatted = false;  ///< Whether x counts texels rather than bytes.
  std::uint8_t count = 1;     ///< Of the values.
};

}  // namespace cujit::sim
