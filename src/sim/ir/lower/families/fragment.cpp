#include "sim/ir/lower/families/fragment.hpp"

#include <algorithm>

namespace cujit::sim::ir {
namespace {

struct Position {
  unsigned row = 0;
  unsigned column = 0;
  unsigned matrix = 0;
};

/// `place(lane, element)` gives the Position of each element that a lane holds.
template <class Place>
Fragment list_elements(MatrixRole role, Shape shape, Type type, unsigned matrices, Listing listing,
                       Place&& place) {
  const unsigned rows = role == MatrixRole::b ? shape.k : shape.m;
  const unsigned columns = role == MatrixRole::a ? shape.k : shape.n;
  const bool has_strips =
      listing == Listing::for_product && role != MatrixRole::b && type != Type::f64;
  const unsigned height = has_strips ? 16 : rows;
  const unsigned register_bytes = type == Type::f64 ? 8 : 4;
  const unsigned elements = matrices * rows * columns / warp_size;
  const unsigned registers = elements * size_of(type) / register_bytes;
  Fragment fragment{type, listing == Listing::by_rows ? columns : rows, registers, registers, {}};
  fragment.offsets.resize(std::size_t{matrices} * std::max(rows, height) * columns);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned element = 0; element < elements; ++element) {
      const Position at = place(lane, element);
      const unsigned byte = element * size_of(type);
      const auto offset = static_cast<std::uint16_t>(
          (byte / register_bytes * warp_size + lane) * register_bytes + byte % register_bytes);
      const unsigned index =
          listing == Listing::by_rows
              ? at.row * columns + at.column
              : ((at.matrix + at.row / height) * columns + at.column) * height + at.row % height;
      fragment.offsets[index] = offset;
      if (rows < height) fragment.offsets[index + rows] = offset;
    }
  }
  return fragment;
}

}  // namespace

// Lanes go in eight groups of four. A tile of 8 rows of A, or 8 columns of B, gives each group a
// row or column, and each of its lanes one register's worth along k.
Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma, Listing listing) {
  using enum Type;
  const auto is_among = [&](std::initializer_list<Type> types) {
    return std::ranges::count(types, type) != 0;
  };
  const bool is_sum = role == MatrixRole::accumulator;
  const unsigned packed = is_sum ? 2 : std::max(4 / size_of(type), 1U);
  if (is_sum
          ? !is_among({f16, f32, f64, s32})
          : !is_among({f16, bf16, tf32, f64, s8, u8, e4m3, e5m2}) || shape.k % (4 * packed) != 0) {
    decoder.unsupported("this type");
  }

  const unsigned row_tiles = shape.m / 8;
  const unsigned depth_tiles = shape.k / (4 * packed);
  Fragment fragment = list_elements(
      role, shape, type, 1, listing, [&](unsigned lane, unsigned element) -> Position {
        const unsigned tile = element / packed;
        const unsigned group = lane / 4;
        const unsigned along = lane % 4 * packed + element % packed;
        if (role == MatrixRole::b) {
          return {along + 4 * packed * (tile % depth_tiles), group + 8 * (tile / depth_tiles)};
        }
        return {group + 8 * (tile % row_tiles), along + 4 * packed * (tile / row_tiles)};
      });
  // wmma's half factors have eight registers whatever the shape.
  if (is_wmma && !is_sum && type == f16) fragment.registers = 8;
  if (fragment.distinct > std::min(fragment.registers, 8U)) decoder.unsupported("this shape");
  return fragment;
}

Fragment make_quad_fragment(MatrixRole role, Type type, bool is_row_major) {
  return list_elements(
      role, {8, 8, 4}, type, 4, Listing::for_product, [&](unsigned lane, unsigned element) {
        const unsigned own = lane % 4;
        Position at = is_row_major ? Position{own, element} : Position{element, own};
        if (type == Type::f32) at = {(lane & 1U) + (element & 2U), (element & 5U) + (lane & 2U)};
        (role == MatrixRole::b ? at.column : at.row) += lane / 16 * 4;
        at.matrix = lane % 16 / 4;
        return at;
      });
}

}  // namespace cujit::sim::ir
