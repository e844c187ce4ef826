#pragma once

// The arithmetic of mma, wmma and wgmma, on strips of 16 rows that are stored column by column.
//
// The ISA leaves the order and rounding of a floating-point sum open. This one is that of Hopper's
// tensor cores: the products and C are aligned to the largest exponent among them, cut to a fixed
// width and added at once.

#include <array>
#include <cstdint>
#include <span>

#include "sim/ptx/type.hpp"

namespace cujit::sim {

inline constexpr unsigned strip_rows = 16;
inline constexpr unsigned deepest_product = 64;

/// An element of A or B. Its exponent is in both halves of its word.
struct Factors {
  float* values;
  std::uint32_t* exponents;
};

template <std::size_t Count>
struct FactorArray {
  alignas(32) std::array<float, Count> values;
  alignas(32) std::array<std::uint32_t, Count> exponents;

  Factors view() { return {values.data(), exponents.data()}; }
};

/// 16 rows of A.
using Strip = FactorArray<strip_rows * deepest_product>;

struct Reading {
  Type type = Type::f16;
  bool negates = false;
  bool as_half = false;  ///< Whether an 8-bit float is made a half first.
};

/// Reads elements from the low bits of words.
void read_factors(Reading reading, std::span<const std::uint32_t> words, Factors to);
/// The same from elements that lie side by side.
void read_packed_factors(Reading reading, const void* elements, unsigned count, Factors to);

/// Which elements of A a thread's word of metadata places.
struct Sparsity {
  const std::uint32_t* metadata = nullptr;  ///< By lane. Null if A is dense.
  unsigned selector = 0;
};

/// Moves the columns that are stored of A to their places among `depth`. Bit i of `columns` says
/// whether stored column i takes part. What is left has no products, even with a NaN.
void place_columns(const Strip& stored, Type type, unsigned depth, Sparsity sparsity,
                   std::uint32_t columns, Strip& to);

/// How products are added up.
struct Summation {
  Type type = Type::f32;  ///< Of D: f16, f32 or s32.
  Type addend = type;     ///< Of C.
  unsigned depth = 0;     ///< k
  bool is_short = false;  ///< With 13 bits below the point instead of 25, as wgmma on 8-bit floats.
  bool saturates = false;
};

/// B, in tiles of eight columns that follow each other.
struct Columns {
  Factors factors;
  unsigned count = 0;
  std::size_t height = 0;   ///< Of which a Summation may take only the top.
  bool is_by_rows = false;  ///< Within a tile.
};

/// Adds A times B to a strip of sums, which are integers or floats. Halves are kept as floats.
void accumulate(const Summation& summation, const Strip& a, const Columns& b, std::uint32_t* sums);

/// Between halves in the low bits of words and the floats that equal them.
void widen_halves(std::span<std::uint32_t> words);
void narrow_halves(std::span<std::uint32_t> words);

/// `sums += addends` on floats, rounded to the nearest value of `type`.
void add_rounded(Type type, std::span<std::uint32_t> sums, const std::uint32_t* addends);

}  // namespace cujit::sim
