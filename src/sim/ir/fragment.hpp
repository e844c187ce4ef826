#pragma once

// The details of the matrix instructions.

#include <cstdint>
#include <optional>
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

/// How a matrix is spread over the registers of a warp. The detail of `move_fragment`, whose
/// elements are in the order of memory.
struct Fragment {
  Type type = Type::f32;
  unsigned line = 0;       ///< Elements in a row or column, whichever lies together.
  unsigned registers = 0;  ///< In each lane.
  unsigned distinct = 0;   ///< Of those. The rest repeat them.
  /// Where each element is, in bytes, if the rows of the registers lie end to end.
  std::vector<std::uint16_t> offsets;

  [[nodiscard]] Type register_type() const { return type == Type::f64 ? Type::b64 : Type::b32; }
};

/// The detail of `multiply_matrices`. Its sources are the members, A, B, C, and any metadata.
///
/// Fragments list their elements column by column. A, C and D do so in strips of 16 rows, and
/// repeat a matrix of 8 to fill one, unless they are doubles.
struct Product {
  Shape shape;
  unsigned count = 1;  ///< Of independent products, which have a strip each.
  unsigned steps = 1;  ///< Along k, each of which rounds.
  bool saturates = false;
  std::optional<unsigned> selector;  ///< Of the metadata, if A is sparse.
  Fragment d, a, b, c;
};

/// The detail of `warpgroup_multiply`. Its results are D, which it also reads. Its sources are
/// whether to add to D, the metadata, B's descriptor, and A's descriptor or four registers.
struct GroupProduct {
  struct Factor {
    Type type = Type::f16;
    bool is_negated = false;
    bool is_transposed = false;
  };

  Shape shape;
  Factor a, b;
  bool has_a_in_registers = false;
  std::optional<unsigned> selector;  ///< Of the metadata, if A is sparse.
};

/// The variant of a `warpgroup_wait` for all that is in flight, committed or not.
inline constexpr std::uint32_t every_product = UINT32_MAX;

/// In the `AccessMode::extra` of `move_tiles`, with the number of tiles.
inline constexpr std::uint8_t transposes = 8;
inline constexpr std::uint8_t tile_row_bytes = 16;

}  // namespace cujit::sim::ir
