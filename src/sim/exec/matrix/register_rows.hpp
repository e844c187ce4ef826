#pragma once

#include <cstring>

#include "sim/exec/lanewise.hpp"
#include "sim/ir/fragment.hpp"

namespace cujit::sim {

/// A copy of a fragment's registers, end to end, as `Fragment::offsets` counts them.
class RegisterRows {
 public:
  RegisterRows() = default;
  RegisterRows(const Lanes& lanes, const Slot* slots, const ir::Fragment& fragment) {
    for (std::size_t i = 0; i < fragment.distinct; ++i) {
      if (fragment.type == Type::f64) {
        std::memcpy(&bytes_[i * wide], lanes.row<std::uint64_t>(slots[i]), wide);
      } else {
        std::memcpy(&bytes_[i * narrow], lanes.row<std::uint32_t>(slots[i]), narrow);
      }
    }
  }

  /// Lists the elements, each of which is an Element, in the fragment's order.
  template <class Element, class To>
  void gather(const ir::Fragment& fragment, To* __restrict to) const {
#pragma GCC unroll 8
    for (const std::size_t offset : fragment.offsets) {
      Element element;
      std::memcpy(&element, &bytes_[offset], sizeof element);
      *to++ = element;
    }
  }

  template <class Element, class From>
  void scatter(const ir::Fragment& fragment, const From* __restrict from) {
#pragma GCC unroll 8
    for (const std::size_t offset : fragment.offsets) {
      const auto element = static_cast<Element>(*from++);
      std::memcpy(&bytes_[offset], &element, sizeof element);
    }
  }

  /// Sets the registers in the executing lanes.
  void store(const Lanes& lanes, const Slot* slots, const ir::Fragment& fragment) const {
    for (std::size_t i = 0; i < fragment.registers; ++i) {
      const std::size_t row = i & (fragment.distinct - 1);
      if (fragment.type == Type::f64) {
        set_row(lanes, slots[i], reinterpret_cast<const std::uint64_t*>(&bytes_[row * wide]));
      } else {
        set_row(lanes, slots[i], reinterpret_cast<const std::uint32_t*>(&bytes_[row * narrow]));
      }
    }
  }

  template <class T>
  static void set_row(const Lanes& lanes, Slot slot, const T* from) {
    if (lanes.mask != all_lanes) return blend_row(lanes.row<T>(slot), from, lanes.mask);
    std::memcpy(lanes.row<T>(slot), from, sizeof(Row<T>));
  }

 private:
  static constexpr std::size_t narrow = sizeof(Row<std::uint32_t>);
  static constexpr std::size_t wide = sizeof(Row<std::uint64_t>);

  alignas(32) std::array<std::byte, 8 * wide> bytes_;
};

}  // namespace cujit::sim
