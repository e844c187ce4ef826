#include "sim/exec/run/native_window.hpp"

#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {

std::uint64_t first_address(const Warp& warp, const Instruction& instruction) {
  Addresses addresses;
  compute_addresses(warp, access_of(instruction), instruction.operands[0],
                    displacement(warp, instruction), addresses);
  return addresses[first_lane(warp.mask)];
}

NativeWindow window_after(Warp& warp, const Instruction& instruction, std::uint64_t address) {
  const AccessMode mode = access_of(instruction);
  const Space space = mode.space == Space::generic ? space_at(address) : mode.space;
  const std::uint64_t origin = (mode.space == Space::generic ? window_of(space) : 0) +
                               (space == Space::shared ? warp.block.shared_origin() : 0);
  const auto shift_to = [&](const void* host) {
    return reinterpret_cast<std::uint64_t>(host) - origin;
  };
  if (space == Space::shared) {
    const SharedSlot slot =
        warp.bounds != nullptr
            ? warp.grid.shared_slot(address - origin)
            : SharedSlot{0, static_cast<std::uint32_t>(warp.block.shared_size())};
    return {origin + slot.begin, slot.end - slot.begin, shift_to(warp.block.shared())};
  }
  if (space == Space::local) {
    // Each lane has memory of its own, which native code allows for only if the instruction says
    // so.
    if (mode.space != Space::local) return {};
    if (warp.bounds == nullptr) return {0, UINT32_MAX};
    const ir::Function& function = warp.frame->function();
    if (!function.is_kernel || function.locals.empty()) return {};
    return {function.locals.front().begin, function.locals.front().size};
  }
  if (space == Space::param) {
    return {origin, warp.grid.parameters.size() * sizeof(CacheLine),
            shift_to(warp.grid.parameters.data())};
  }
  const MemoryRange& range = cached_range(warp, instruction);
  if (mode.kind != AccessKind::read && !range.writable) return {};
  return {range.begin, range.end - range.begin, range.shift};
}

}  // namespace cujit::sim
