#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace cujit::differential {

/// What a kernel's operand or result holds, and so which values are worth trying.
struct Type {
  enum class Values {
    integer,
    floating,
    predicate,
    bit_count,    ///< Shift amounts and bit positions: mostly below 70.
    few,          ///< Four distinct values, so that lanes collide.
    whole_float,  ///< Small whole numbers, whose sums of products are exact.
    mild_float,   ///< Finite, between 1/8 and 8 in size.
  };

  std::string_view name;
  Values values = Values::integer;
  int bits = 32;  ///< Of one element.
  int elements = 1;
  int fraction_bits = 0;

  [[nodiscard]] int total_bits() const { return bits * elements; }
  [[nodiscard]] std::uint64_t element(std::uint64_t word, int index) const;
  [[nodiscard]] double to_double(std::uint64_t element) const;
};

/// Null if no type has that name.
const Type* find_type(std::string_view name);

/// One word an operand, thread after thread: combinations of edge values, then random ones.
/// The same on every host, since the recorded results depend on it.
std::vector<std::uint64_t> make_operands(std::span<const Type* const> types, unsigned threads);

}  // namespace cujit::differential
