#include "sim/check/kernel/access_shape.hpp"

namespace cujit::sim::check {
namespace {

CUJIT_ALSO_WIDE Shape find_shape(LaneMask lanes, const Access& access, const Label& label) {
  const std::uint64_t* const addresses = access.addresses;
  const std::uint64_t base = label.base;
  const std::uint64_t size = access.size;
  const std::uint64_t last = label.size - size;
  std::uint64_t gaps = 0;
  std::uint64_t outside = 0;
  std::uint64_t bits = 0;
  std::uint64_t expected = addresses[0];
  for (unsigned lane = 0; lane < warp_size; ++lane, expected += size) {
    gaps |= addresses[lane] ^ expected;
    outside |= (addresses[lane] - base) | (last - (addresses[lane] - base));
    bits |= addresses[lane];
  }
  if (outside >> 63U == 0 && (bits & (size - 1)) == 0)
    return {lanes, lanes == all_lanes && gaps == 0};
  return {lanes & lanes_where([&](unsigned lane) {
            const std::uint64_t offset = addresses[lane] - base;
            return ((offset | (last - offset)) >> 63U | (addresses[lane] & (size - 1))) == 0;
          })};
}

}  // namespace

Shape shape_of(LaneMask lanes, const Access& access, const Label& label) {
  return find_shape(lanes, access, label);
}

}  // namespace cujit::sim::check
