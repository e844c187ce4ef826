#pragma once

// How a matrix is spread over the registers of a warp.

#include <cstdint>
#include <vector>

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

/// D and C are m by n, A is m by k, and B is k by n.
struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Takes a modifier such as `.m16n8k16`.
Shape accept_shape(Decoder& decoder);

enum class Role : std::uint8_t { a, b, accumulator };

struct Fragment {
  Type type = Type::f32;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned elements = 0;  ///< In each lane.
  /// At `lane * elements + i`: `row * columns + column` of a lane's element i. Where a warp holds
  /// several matrices, they follow each other.
  std::vector<std::uint16_t> places;

  [[nodiscard]] Type register_type() const { return type == Type::f64 ? Type::b64 : Type::b32; }
  [[nodiscard]] unsigned registers() const {
    return elements * size_of(type) / size_of(register_type());
  }

  /// The bits of a lane's element, in the registers that start at `slots`.
  [[nodiscard]] std::uint64_t get(const Lanes& lanes, const Slot* slots, unsigned lane,
                                  unsigned element) const {
    if (type == Type::f64) return lanes.row<std::uint64_t>(slots[element])[lane];
    const unsigned bit = element * size_of(type) * 8;
    return lanes.row<std::uint32_t>(slots[bit / 32])[lane] >> bit % 32 & element_mask();
  }
  void set(const Lanes& lanes, const Slot* slots, unsigned lane, unsigned element,
           std::uint64_t bits) const {
    if (type == Type::f64) {
      lanes.row<std::uint64_t>(slots[element])[lane] = bits;
      return;
    }
    const unsigned bit = element * size_of(type) * 8;
    std::uint32_t& cell = lanes.row<std::uint32_t>(slots[bit / 32])[lane];
    cell = (cell & ~(element_mask() << bit % 32)) | static_cast<std::uint32_t>(bits) << bit % 32;
  }

 private:
  [[nodiscard]] std::uint32_t element_mask() const { return ~0U >> (32 - 8 * size_of(type)); }
};

/// The layout that `mma` defines. `wmma` leaves its own open, and uses this one, tiled.
/// Unsupported if the shape cannot be tiled with `type`.
Fragment make_fragment(const Decoder& decoder, Role role, Shape shape, Type type, bool is_wmma);

/// The layout of `mma.m8n8k4` on halves, which multiplies four pairs of matrices at once.
Fragment make_quad_fragment(Role role, Type type, bool is_row_major);

}  // namespace cujit::sim
