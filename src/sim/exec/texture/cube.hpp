#pragma once

// The faces of a cubemap, in the order +x, -x, +y, -y, +z, -z.

#include <array>
#include <cmath>
#include <cstdint>

namespace cujit::sim::texture {

/// Which axis, and in which sense, a face's columns and rows run along.
struct FaceAxes {
  unsigned across;
  int across_sense;
  unsigned down;
  int down_sense;
};
inline constexpr FaceAxes face_axes[] = {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
                                         {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1}};

template <class Number>
unsigned face_towards(const std::array<Number, 3>& direction) {
  const Number x = std::abs(direction[0]);
  const Number y = std::abs(direction[1]);
  const Number z = std::abs(direction[2]);
  const unsigned axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
  return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

/// Where a direction meets the plane of `face`, which spans 0 to 1.
inline std::array<float, 3> project(const std::array<float, 3>& direction, unsigned face) {
  const FaceAxes& axes = face_axes[face];
  const float scale = 1 / std::abs(direction[face / 2]);
  const auto along = [&](unsigned axis, int sense) {
    // Rounded down, so that the sum is exact.
    const float offset = static_cast<float>(sense) * direction[axis] * scale;
    return std::floor(offset * 0x1p22F) * 0x1p-23F + 0.5F;
  };
  return {along(axes.across, axes.across_sense), along(axes.down, axes.down_sense), 0};
}

/// The same for a direction towards any face, with the neighbours unfolded into that plane.
inline std::array<float, 3> project_unfolded(std::array<float, 3> direction, unsigned face) {
  const unsigned axis = face_towards(direction) / 2;
  if (axis != face / 2) {
    const float reach = std::abs(direction[axis]);
    const float height = face % 2 == 0 ? direction[face / 2] : -direction[face / 2];
    direction[axis] = std::copysign(2 * reach - height, direction[axis]);
    direction[face / 2] = reach;
  }
  return project(direction, face);
}

/// The column, row and face of the texel that lies just over one edge of a face.
inline std::array<std::int64_t, 3> over_the_edge(std::int64_t x, std::int64_t y, unsigned face,
                                                 std::int64_t size) {
  // In half texels from the cube's centre.
  std::array<std::int64_t, 3> point{};
  point[face / 2] = face % 2 == 0 ? size - 1 : 1 - size;
  point[face_axes[face].across] = face_axes[face].across_sense * (2 * x + 1 - size);
  point[face_axes[face].down] = face_axes[face].down_sense * (2 * y + 1 - size);
  const unsigned next = face_towards(point);
  const FaceAxes& axes = face_axes[next];
  return {(axes.across_sense * point[axes.across] + size - 1) / 2,
          (axes.down_sense * point[axes.down] + size - 1) / 2, next};
}

}  // namespace cujit::sim::texture
