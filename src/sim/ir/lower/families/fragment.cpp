#include "sim/ir/lower/families/fragment.hpp"

#include <algorithm>
#include <array>

namespace cujit::sim::ir {
namespace {

struct Position {
  unsigned row = 0;
  unsigned column = 0;
};

template <class Place>
void fill_places(Fragment& fragment, Place&& place) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned element = 0; element < fragment.elements; ++element) {
      const Position at = place(lane, element);
      fragment.places.push_back(static_cast<std::uint16_t>(at.row * fragment.columns + at.column));
    }
  }
}

Fragment sized(MatrixRole role, Shape shape, Type type) {
  Fragment fragment;
  fragment.type = type;
  fragment.rows = role == MatrixRole::b ? shape.k : shape.m;
  fragment.columns = role == MatrixRole::a ? shape.k : shape.n;
  return fragment;
}

}  // namespace

Shape accept_shape(Decoder& decoder) {
  static constexpr std::pair<std::string_view, Shape> shapes[] = {
      {"m8n8k4", {8, 8, 4}},     {"m8n8k16", {8, 8, 16}},     {"m16n8k4", {16, 8, 4}},
      {"m16n8k8", {16, 8, 8}},   {"m16n8k16", {16, 8, 16}},   {"m16n8k32", {16, 8, 32}},
      {"m16n16k8", {16, 16, 8}}, {"m16n16k16", {16, 16, 16}}, {"m32n8k16", {32, 8, 16}},
      {"m8n32k16", {8, 32, 16}}};
  for (const auto& [name, shape] : shapes) {
    if (decoder.accept(name)) return shape;
  }
  decoder.unsupported("this shape");
}

// Lanes go in eight groups of four. A tile of 8 rows of A, or 8 columns of B, gives each group a
// row or column, and each of its lanes one register's worth along k.
Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma) {
  const bool is_sum =
      type == Type::f16 || type == Type::f32 || type == Type::f64 || type == Type::s32;
  const bool is_factor = type == Type::f16 || type == Type::bf16 || type == Type::tf32 ||
                         type == Type::f64 || type == Type::s8 || type == Type::u8;
  const unsigned packed = role == MatrixRole::accumulator ? 2 : std::max(4 / size_of(type), 1U);
  if (role == MatrixRole::accumulator ? !is_sum : !is_factor || shape.k % (4 * packed) != 0) {
    decoder.unsupported("this type");
  }

  Fragment fragment = sized(role, shape, type);
  const unsigned distinct = fragment.rows * fragment.columns / warp_size;
  // wmma's half factors have eight registers whatever the shape, and repeat to fill them.
  fragment.elements =
      is_wmma && role != MatrixRole::accumulator && type == Type::f16 ? 16 : distinct;
  const unsigned row_tiles = shape.m / 8;
  const unsigned depth_tiles = shape.k / (4 * packed);
  fill_places(fragment, [&](unsigned lane, unsigned element) -> Position {
    const unsigned tile = element % distinct / packed;
    const unsigned group = lane / 4;
    const unsigned along = lane % 4 * packed + element % packed;
    if (role == MatrixRole::b) {
      return {along + 4 * packed * (tile % depth_tiles), group + 8 * (tile / depth_tiles)};
    }
    return {group + 8 * (tile % row_tiles), along + 4 * packed * (tile / row_tiles)};
  });
  return fragment;
}

Fragment make_quad_fragment(MatrixRole role, Type type, bool is_row_major) {
  Fragment fragment = sized(role, {8, 8, 4}, type);
  fragment.elements = role == MatrixRole::accumulator ? 8 : 4;
  fill_places(fragment, [&](unsigned lane, unsigned element) {
    const unsigned own = lane % 4;
    const unsigned high = lane / 16 * 4;
    Position at = is_row_major ? Position{own, element} : Position{element, own};
    if (type == Type::f32) at = {(lane & 1U) + (element & 2U), (element & 5U) + (lane & 2U)};
    (role == MatrixRole::b ? at.column : at.row) += high;
    at.row += lane % 16 / 4 * fragment.rows;
    return at;
  });
  return fragment;
}

}  // namespace cujit::sim::ir
