#pragma once

#include "sim/ir/fragment.hpp"
#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

enum class MatrixRole : std::uint8_t { a, b, accumulator };

/// Unsupported if the shape cannot be tiled with `type`.
Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma);

/// `wmma` leaves its layout open, and uses the one that `mma` defines, tiled.
StoredFragment place_fragment(const Fragment& fragment, MatrixRole role, Shape shape,
                              bool is_by_rows);

}  // namespace cujit::sim::ir
