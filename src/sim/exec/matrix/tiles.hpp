#pragma once

// A register of a fragment is a tile: lane 4 g + t has word t of row g. A strip has the eight rows'
// elements side by side, each in a word of its own.

#include "sim/exec/lanewise.hpp"
#include "sim/exec/matrix/tensor_core.hpp"

namespace cujit::sim {

/// Eight rows. Functions take them by reference, since their ABI depends on the instruction set.
using Words [[gnu::vector_size(32)]] = std::uint32_t;

template <class Vector>
struct [[gnu::packed]] Unaligned {
  Vector vector;
};

// GCC makes two narrow moves of a `memcpy`, and a wide load of those must wait for both.
template <class Vector>
void load_vector(Vector& to, const void* from) {
  to = static_cast<const Unaligned<Vector>*>(from)->vector;
}
template <class Vector>
void store_vector(void* to, const Vector& from) {
  static_cast<Unaligned<Vector>*>(to)->vector = from;
}

/// Transposes the 4 by 4 words in each half of four vectors.
inline void transpose_halves(Words (&v)[4]) {
  const Words a = __builtin_shufflevector(v[0], v[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words b = __builtin_shufflevector(v[0], v[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Words c = __builtin_shufflevector(v[2], v[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words d = __builtin_shufflevector(v[2], v[3], 2, 10, 3, 11, 6, 14, 7, 15);
  v[0] = __builtin_shufflevector(a, c, 0, 1, 8, 9, 4, 5, 12, 13);
  v[1] = __builtin_shufflevector(a, c, 2, 3, 10, 11, 6, 7, 14, 15);
  v[2] = __builtin_shufflevector(b, d, 0, 1, 8, 9, 4, 5, 12, 13);
  v[3] = __builtin_shufflevector(b, d, 2, 3, 10, 11, 6, 7, 14, 15);
}

/// Where register `index` of a fragment goes among strips of `columns` columns.
struct TilePlace {
  /// Of A. `row_tiles` is an eighth of its rows.
  static TilePlace of_factor(unsigned index, unsigned bytes, unsigned row_tiles, unsigned columns) {
    const unsigned row_tile = index % row_tiles;
    const unsigned column = row_tile / 2 * columns + index / row_tiles * 16 / bytes;
    return {column * strip_rows + row_tile % 2 * 8, 4 / bytes, 4 / bytes};
  }
  /// Of C or D, of which a lane has pairs of columns.
  static TilePlace of_sum(unsigned index, unsigned bytes, unsigned row_tiles, unsigned columns) {
    if (bytes == 2) return of_factor(index, 2, row_tiles, columns);
    return {of_factor(index / 2, 2, row_tiles, columns).first + index % 2 * strip_rows, 1, 2};
  }

  unsigned first;
  unsigned elements;  ///< In a word.
  unsigned step;      ///< Columns from a word to the next.
};

/// Leaves other bits above an element that is narrower than a word.
inline void spread_tile(const std::uint32_t* row, TilePlace place, std::uint32_t* strips) {
  Words v[4];
  for (std::size_t i = 0; i < 4; ++i) load_vector(v[i], row + 8 * i);
  transpose_halves(v);
  const unsigned bits = 32 / place.elements;
  for (std::size_t t = 0; t < 4; ++t) {
    const Words column = __builtin_shufflevector(v[t], v[t], 0, 4, 1, 5, 2, 6, 3, 7);
    for (unsigned i = 0; i < place.elements; ++i) {
      const Words element = column >> i * bits;
      store_vector(strips + place.first + (t * place.step + i) * strip_rows, element);
    }
  }
}

/// The reverse, for sums.
inline void collect_tile(const std::uint32_t* strips, TilePlace place, std::uint32_t* row) {
  Words v[4];
  for (std::size_t t = 0; t < 4; ++t) {
    const std::uint32_t* const from = strips + place.first + 2 * t * strip_rows;
    Words column;
    load_vector(column, from);
    if (place.elements == 2) {
      Words odd;
      load_vector(odd, from + strip_rows);
      column |= odd << 16;
    }
    v[t] = __builtin_shufflevector(column, column, 0, 2, 4, 6, 1, 3, 5, 7);
  }
  transpose_halves(v);
  for (std::size_t i = 0; i < 4; ++i) store_vector(row + 8 * i, v[i]);
}

/// Sets a register in the executing lanes.
template <class T>
void set_row(const Lanes& lanes, Slot slot, const T* from) {
  if (lanes.mask != all_lanes) return blend_row(lanes.row<T>(slot), from, lanes.mask);
  T* const to = lanes.row<T>(slot);
  for (std::size_t i = 0; i < warp_size; i += sizeof(Words) / sizeof(T)) {
    Words words;
    load_vector(words, from + i);
    store_vector(to + i, words);
  }
}

}  // namespace cujit::sim
