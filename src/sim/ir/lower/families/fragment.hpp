#pragma once

#include "sim/ir/fragment.hpp"
#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

enum class MatrixRole : std::uint8_t { a, b, accumulator };

/// The order in which a Fragment lists its elements.
enum class Listing : std::uint8_t { by_rows, by_columns, for_product };

/// The layout that `mma` defines. `wmma` leaves its own open, and uses this one, tiled.
/// Unsupported if the shape cannot be tiled with `type`.
Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma, Listing listing = Listing::for_product);

/// The layout of `mma.m8n8k4` on halves, which multiplies four pairs of matrices at once.
Fragment make_quad_fragment(MatrixRole role, Type type, bool is_row_major);

}  // namespace cujit::sim::ir
