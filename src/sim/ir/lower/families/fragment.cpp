#include "sim/ir/lower/families/fragment.hpp"

#include <algorithm>

namespace cujit::sim::ir {
namespace {

unsigned rows_of(MatrixRole role, Shape shape) { return role == MatrixRole::b ? shape.k : shape.m; }
unsigned columns_of(MatrixRole role, Shape shape) {
  return role == MatrixRole::a ? shape.k : shape.n;
}

/// How many neighbours along a row, or a column of B, a lane has.
unsigned neighbours(MatrixRole role, Type type) {
  return role == MatrixRole::accumulator ? 2 : std::max(4 / size_of(type), 1U);
}

/// Makes the pieces as large as lie together both in memory and in the registers.
void join_pieces(StoredFragment& stored) {
  for (; stored.piece < tile_row_bytes; stored.piece *= 2) {
    std::vector<std::uint16_t> pairs;
    for (std::size_t i = 0; i < stored.offsets.size(); i += 2) {
      if (stored.offsets[i + 1] != stored.offsets[i] + stored.piece) return;
      pairs.push_back(stored.offsets[i]);
    }
    stored.offsets = std::move(pairs);
  }
}

}  // namespace

Fragment make_fragment(const Decoder& decoder, MatrixRole role, Shape shape, Type type,
                       bool is_wmma) {
  using enum Type;
  const auto is_among = [&](std::initializer_list<Type> types) {
    return std::ranges::count(types, type) != 0;
  };
  const bool is_sum = role == MatrixRole::accumulator;
  if (is_sum ? !is_among({f16, f32, f64, s32})
             : !is_among({f16, bf16, tf32, f64, s8, u8, e4m3, e5m2}) ||
                   shape.k % (4 * neighbours(role, type)) != 0) {
    decoder.unsupported("this type");
  }
  const unsigned distinct = rows_of(role, shape) * columns_of(role, shape) / warp_size *
                            size_of(type) / (type == f64 ? 8 : 4);
  if (distinct > 8) decoder.unsupported("this shape");
  // wmma's half factors have eight registers whatever the shape.
  return {type, is_wmma && !is_sum && type == f16 ? 8 : distinct, distinct};
}

// Lanes go in eight groups of four. A tile of 8 rows of A, or 8 columns of B, gives each group a
// row or column, and each of its lanes one register's worth along k.
StoredFragment place_fragment(const Fragment& fragment, MatrixRole role, Shape shape,
                              bool is_by_rows) {
  const unsigned rows = rows_of(role, shape);
  const unsigned columns = columns_of(role, shape);
  const unsigned size = size_of(fragment.type);
  const unsigned word = size_of(fragment.register_type());
  const unsigned packed = neighbours(role, fragment.type);
  const unsigned tiles = role == MatrixRole::b ? rows / (4 * packed) : rows / 8;
  StoredFragment stored{fragment, is_by_rows ? columns : rows, size,
                        std::vector<std::uint16_t>(std::size_t{rows} * columns)};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned element = 0; element < rows * columns / warp_size; ++element) {
      const unsigned down = element / packed % tiles;
      const unsigned across = element / packed / tiles;
      const unsigned along = lane % 4 * packed + element % packed;
      const unsigned row = role == MatrixRole::b ? along + 4 * packed * down : lane / 4 + 8 * down;
      const unsigned column =
          role == MatrixRole::b ? lane / 4 + 8 * across : along + 4 * packed * across;
      stored.offsets[is_by_rows ? row * columns + column : column * rows + row] =
          static_cast<std::uint16_t>((element * size / word * warp_size + lane) * word +
                                     element * size % word);
    }
  }
  join_pieces(stored);
  return stored;
}

}  // namespace cujit::sim::ir
