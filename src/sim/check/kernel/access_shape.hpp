#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/check/regions.hpp"
#include "sim/exec/lanewise.hpp"
#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

/// The lanes whose access is aligned and within `label`, and whether they are a row.
struct Shape {
  LaneMask lanes = 0;
  bool is_row = false;
};

Shape shape_of(LaneMask lanes, const Access& access, const Label& label);

/// Calls `visit(lane, address, bytes)` for each run of lanes that access adjacent or equal bytes.
template <class Visit>
void for_each_run(Shape shape, const Access& access, const Visit& visit) {
  if (shape.is_row) return visit(0U, access.addresses[0], std::uint64_t{access.size} * warp_size);
  for (LaneMask left = shape.lanes; left != 0;) {
    const unsigned first = first_lane(left);
    const std::uint64_t begin = access.addresses[first];
    std::uint64_t bytes = 0;
    for (; left != 0 && access.addresses[first_lane(left)] - begin <= bytes; left &= left - 1) {
      bytes = std::max(bytes, access.addresses[first_lane(left)] - begin + access.size);
    }
    visit(first, begin, bytes);
  }
}

}  // namespace cujit::sim::check
