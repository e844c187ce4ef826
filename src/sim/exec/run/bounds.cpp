#include "sim/exec/run/bounds.hpp"

#include <algorithm>

#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"

namespace cujit::sim {
namespace {

/// Calls `visit(name, begin, size)` for all that a lane may access, until it returns true.
template <class Visit>
bool any_local(const Frame* frame, unsigned lane, const Visit& visit) {
  for (; frame != nullptr; frame = frame->caller) {
    const ir::Function& function = frame->function();
    const std::uint64_t base = frame->base[lane];
    for (const Extent& local : function.locals) {
      if (visit("the local variables", base + local.begin, local.size)) return true;
    }
    // A parameter whose address is taken is read as local memory.
    for (const auto* fields : {&function.parameters, &function.results}) {
      for (const ir::FrameField& field : *fields) {
        if (visit("a parameter", base + field.offset, field.size)) return true;
      }
    }
    const std::uint64_t end = base + function.frame_bytes;
    if (frame->top[lane] > end && visit("alloca", end, frame->top[lane] - end)) return true;
  }
  return false;
}

Extent nearest_variable(const Warp& warp, const LaneAccess& access) {
  Extent nearest;
  std::uint64_t least = UINT64_MAX;
  // An address that has wrapped around lies just below 0.
  const std::int64_t address = static_cast<std::int32_t>(access.address);
  const auto consider = [&](std::string_view name, std::uint64_t begin, std::uint64_t size) {
    const std::int64_t offset = address - static_cast<std::int64_t>(begin);
    const auto distance = static_cast<std::uint64_t>(
        std::max({-offset, offset - static_cast<std::int64_t>(size), std::int64_t{0}}));
    if (distance < least) nearest = {std::string{name}, begin, size};
    least = std::min(least, distance);
    return false;
  };
  if (access.space == Space::local) any_local(warp.frame, access.thread % warp_size, consider);
  if (access.space == Space::shared) {
    const std::vector<Extent> variables = warp.grid.shared_variables();
    const bool uses_dynamic = std::ranges::any_of(warp.grid.plan.shared, [&](const auto& placed) {
      return warp.grid.program.symbols[placed.symbol].is_dynamic;
    });
    for (std::size_t i = 1; i + (uses_dynamic ? 0 : 1) < variables.size(); ++i) {
      consider(variables[i].name, variables[i].begin, variables[i].size);
    }
  }
  return nearest;
}

void check_lane(const Warp& warp, unsigned lane, AccessMode mode, std::uint64_t address) {
  const LaneAccess access = describe_access(warp, lane, mode, address);
  const auto holds = [&](std::string_view /*name*/, std::uint64_t begin, std::uint64_t size) {
    return access.address >= begin && access.address + access.size <= begin + size;
  };
  // Past the end of the space, it faults instead.
  if (access.space == Space::shared) {
    const SharedSlot slot = warp.grid.shared_slot(access.address);
    if (holds({}, slot.begin, slot.end - slot.begin) || !holds({}, 0, warp.block.shared_size()))
      return;
  } else if (access.space != Space::local || any_local(warp.frame, lane, holds) ||
             !holds({}, 0, warp.stack.stride())) {
    return;
  }
  warp.bounds->strayed(warp.grid, access, nearest_variable(warp, access));
}

/// Whether each lane stays in the `size` bytes at `begin(lane)`.
template <class Begin>
bool all_within(const Warp& warp, AccessMode mode, const Addresses& addresses, std::uint64_t size,
                const Begin& begin) {
  const std::uint64_t last = size - mode.size;
  std::uint64_t bad = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t offset = addresses[lane] - begin(lane);
    bad |= (offset | (last - offset)) &
           (0 - static_cast<std::uint64_t>((warp.mask & lane_bit[lane]) != 0));
  }
  return bad >> 63U == 0;
}

}  // namespace

LaneAccess describe_access(const Warp& warp, unsigned lane, AccessMode mode,
                           std::uint64_t address) {
  const bool is_generic = mode.space == Space::generic;
  const Space space = is_generic ? space_at(address) : mode.space;
  return {warp.block.index(),
          warp.index * warp_size + lane,
          warp.pc[-1].location,
          warp.frame,
          space,
          mode.kind,
          mode.size,
          address - (is_generic ? window_of(space) : 0)};
}

CUJIT_ALSO_WIDE void check_variables(Warp& warp, AccessMode mode, const Addresses& addresses) {
  if (warp.mask == 0) return;
  const bool is_generic = mode.space == Space::generic;
  if (is_generic ? are_all_global(addresses) : window_of(mode.space) == 0) return;
  const std::uint64_t first = addresses[first_lane(warp.mask)];
  const Space space = is_generic ? space_at(first) : mode.space;
  const std::uint64_t window = is_generic ? window_of(space) : 0;
  const Frame& frame = *warp.frame;
  if (space == Space::shared) {
    const SharedSlot slot = warp.grid.shared_slot(first - window);
    const auto begin = [&](unsigned /*lane*/) { return window + slot.begin; };
    if (all_within(warp, mode, addresses, slot.end - slot.begin, begin)) return;
  } else if (space == Space::local && !frame.function().locals.empty()) {
    const Extent& local = frame.function().locals.front();
    const auto begin = [&](unsigned lane) { return window + local.begin + frame.base[lane]; };
    if (all_within(warp, mode, addresses, local.size, begin)) return;
  }
  for_each_lane(warp.mask, [&](unsigned lane) { check_lane(warp, lane, mode, addresses[lane]); });
}

void report_refusal(const Warp& warp, const LaneAccess& access) {
  warp.bounds->refused(warp.grid, access, nearest_variable(warp, access));
}

}  // namespace cujit::sim
