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

/// A matrix that is spread over the registers of a warp.
struct Fragment {
  Type type = Type::f32;
  unsigned registers = 0;  ///< In each lane.
  unsigned distinct = 0;   ///< Of those. The rest repeat them.

  [[nodiscard]] Type register_type() const { return type == Type::f64 ? Type::b64 : Type::b32; }
};

/// The detail of `move_fragment`.
struct StoredFragment : Fragment {
  unsigned line = 0;   ///< Elements in a row or column, whichever lies together in memory.
  unsigned piece = 0;  ///< Bytes at each offset.
  /// Where each piece of the lines is, if the rows of the registers lie end to end.
  std::vector<std::uint16_t> offsets;
};

/// The detail of `multiply_matrices`. Its sources are the members, A, B, C, and any metadata.
struct Product {
  Shape shape;
  Fragment d, a, b, c;
  unsigned steps = 1;  ///< Along k, each of which rounds.
  bool saturates = false;
  std::optional<unsigned> selector;  ///< Of the metadata, if A is sparse.
  bool is_in_quads = false;          ///< Whether it is four products. Only then do layouts matter.
  bool is_a_by_rows = true;
  bool is_b_by_rows = false;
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
