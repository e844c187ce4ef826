#pragma once

#include "sim/exec/instruction.hpp"
#include "sim/ir/fragment.hpp"

namespace cujit::sim {

using ir::Fragment;

inline std::uint32_t element_mask(Type type) { return ~0U >> (32 - 8 * size_of(type)); }

/// The bits of a lane's element of `type`, in the registers that start at `slots`.
inline std::uint64_t get_element(const Lanes& lanes, const Slot* slots, Type type, unsigned lane,
                                 unsigned element) {
  if (type == Type::f64) return lanes.row<std::uint64_t>(slots[element])[lane];
  const unsigned bit = element * size_of(type) * 8;
  return lanes.row<std::uint32_t>(slots[bit / 32])[lane] >> bit % 32 & element_mask(type);
}

inline void set_element(const Lanes& lanes, const Slot* slots, Type type, unsigned lane,
                        unsigned element, std::uint64_t bits) {
  if (type == Type::f64) {
    lanes.row<std::uint64_t>(slots[element])[lane] = bits;
    return;
  }
  const unsigned bit = element * size_of(type) * 8;
  std::uint32_t& cell = lanes.row<std::uint32_t>(slots[bit / 32])[lane];
  cell = (cell & ~(element_mask(type) << bit % 32)) | static_cast<std::uint32_t>(bits) << bit % 32;
}

}  // namespace cujit::sim
