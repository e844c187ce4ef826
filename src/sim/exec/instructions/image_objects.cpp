#include "sim/exec/instructions/image_objects.hpp"

#include <fmt/format.h>

#include "sim/exec/run/grid.hpp"

namespace cujit::sim {
namespace {

/// Asking the device takes its lock, so each thread remembers some answers for the launch.
const Texture* object_behind(Grid& grid, std::uint64_t handle) {
  struct Known {
    std::uint64_t launch = 0;
    std::uint64_t handle = 0;
    const Texture* texture = nullptr;
  };
  static constinit thread_local std::array<Known, 31> all{};
  Known& known = all[handle % all.size()];
  if (known.launch != grid.id || known.handle != handle)
    known = {grid.id, handle, grid.device.find_texture(handle)};
  return known.texture;
}

}  // namespace

void for_each_object(Lanes& lanes, const Instruction& instruction, bool is_surface,
                     ImageHandler handler) {
  Warp& warp = warp_of(lanes);
  const Source<std::uint64_t> handles{lanes, instruction.operands[instruction.ir->result_count]};
  for (LaneMask left = lanes.mask; left != 0;) {
    const std::uint64_t handle = handles[first_lane(left)];
    const Texture* object = object_behind(warp.grid, handle);
    if (object == nullptr || object->is_surface != is_surface) {
      throw Trap{FaultKind::illegal_address, first_lane(left),
                 fmt::format("{:#x} is no live {} object of this context", handle,
                             is_surface ? "surface" : "texture")};
    }
    const LaneMask alike = left & lanes_where([&](unsigned i) { return handles[i] == handle; });
    left &= ~alike;
    const OnlyLanes only{lanes, alike};
    handler(warp, instruction, *object);
  }
}

}  // namespace cujit::sim
