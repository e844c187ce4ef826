#include "sim/check/async/warp_clocks.hpp"

#include <algorithm>
#include <utility>

namespace cujit::sim::check {

void WarpClocks::Clock::join(const Clock& other) {
  if (times.size() < other.times.size()) times.resize(other.times.size());
  for (std::size_t i = 0; i < other.times.size(); ++i) {
    times[i] = {std::max(times[i].known, other.times[i].known),
                std::max(times[i].fenced, other.times[i].fenced)};
  }
}

WarpClocks::WarpClocks(unsigned warps) : warps_(warps), actors_{warps} {
  for (unsigned warp = 0; warp < warps; ++warp) {
    warps_[warp].clock.times.resize(warps);
    warps_[warp].clock.times[warp].known = 1;
  }
}

void WarpClocks::release(unsigned warp, Clock& to) {
  to.join(of(warp));
  ++warps_[warp].clock.times[warp].known;
}

void WarpClocks::complete(std::uint64_t barrier) {
  Barrier& state = barriers_[barrier];
  state.completed = state.arrived;
}

WarpClocks::Moment WarpClocks::signal(std::uint64_t barrier) {
  Barrier& state = barriers_[barrier];
  if (state.actor == 0) state.actor = actors_++;
  if (state.arrived.times.size() <= state.actor) state.arrived.times.resize(state.actor + 1);
  return {state.actor, ++state.arrived.times[state.actor].known};
}

void WarpClocks::use_flag(unsigned warp, const Access& access) {
  // Most relaxed atomics only add up a result, and tell their thread nothing.
  if (access.kind == AccessKind::read || access.ordering >= Ordering::acquire) {
    warps_[warp].clock.join(flags_);
  } else if (access.kind == AccessKind::atomic) {
    warps_[warp].has_unfenced_atomic = true;
  }
  if (access.kind != AccessKind::read) release(warp, flags_);
}

void WarpClocks::fence(unsigned warp) {
  if (std::exchange(warps_[warp].has_unfenced_atomic, false)) warps_[warp].clock.join(flags_);
}

void WarpClocks::proxy_fence(unsigned warp) {
  for (Clock::Times& times : warps_[warp].clock.times) times.fenced = times.known;
  ++warps_[warp].clock.times[warp].known;
}

}  // namespace cujit::sim::check
