#pragma once

#include "sim/ir/fragment.hpp"
#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

/// Takes a modifier such as `.m16n8k16`.
Shape accept_shape(Decoder& decoder);

enum class MatrixRole : std::uint8_t { a, b, accumulator };

/// The layout that `mma` defines. `wmma` leaves its own open, and uses this one, tiled.
/// Unsupported if the shape cannot be tiled with `type`.
Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma);

/// The layout of `mma.m8n8k4` on halves, which multiplies four pairs of matrices at once.
Fragment make_quad_fragment(MatrixRole role, Type type, bool is_row_major);

}  // namespace cujit::sim::ir
