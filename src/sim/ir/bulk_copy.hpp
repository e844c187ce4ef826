#pragma once

#include <cstdint>
#include <optional>

#include "sim/ir/opcode.hpp"

namespace cujit::sim::ir {

/// The detail of `copy_bulk`, which moves bytes between a tile in shared memory and somewhere else.
struct BulkCopy {
  /// The variant. A `push` goes from the block's own shared memory to the tile, and a `put` from
  /// registers.
  enum class Way : std::uint8_t { load, store, push, put };
  /// The first sources. After them come a size; or coordinates and im2col offsets; or values.
  enum Source : std::uint8_t { tile, far, barrier, ranks, rest };

  std::optional<Update> update{};
  unsigned rank = 0;  ///< Of the tensor, if `far` is a tensor map's generic address.
  bool is_im2col = false;
  bool is_multicast = false;
};

/// The variant of `replace_in_map`, whose sources are the map's address, a value and an axis.
// clang-format off
enum class MapField : std::uint8_t {
  address, rank, box, shape, stride, step, type, interleave, swizzle, fill,
};
// clang-format on

}  // namespace cujit::sim::ir
