#pragma once

// How a matrix is spread over the registers of a warp.

#include <cstdint>
#include <vector>

#include "sim/ptx/type.hpp"

namespace cujit::sim::ir {

/// D and C are m by n, A is m by k, and B is k by n.
struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// The detail of `move_fragment`.
struct Fragment {
  Type type = Type::f32;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned elements = 0;  ///< In each lane.
  /// At `lane * elements + i`: `row * columns + column` of a lane's element i. Where a warp holds
  /// several matrices, they follow each other.
  std::vector<std::uint16_t> places;

  [[nodiscard]] Type register_type() const { return type == Type::f64 ? Type::b64 : Type::b32; }
  [[nodiscard]] unsigned registers() const {
    return elements * size_of(type) / size_of(register_type());
  }
};

/// The detail of `multiply_matrices`.
struct Product {
  Shape shape;
  unsigned count = 1;  ///< Of independent products.
  bool saturates = false;
  Fragment d, a, b, c;
};

/// In the `AccessMode::extra` of `move_tiles`, with the number of tiles.
inline constexpr std::uint8_t transposes = 8;
inline constexpr std::uint8_t tile_row_bytes = 16;

}  // namespace cujit::sim::ir
