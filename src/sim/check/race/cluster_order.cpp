// Order through barriers and warp operations.

#include "sim/check/race/cluster_order.hpp"

#include <algorithm>
#include <bit>

namespace cujit::sim::check {
namespace {

bool knows(const ThreadClock& clock, const Stamp& old) {
  return !clock.is_empty() &&
         (old.time < clock.time_of(ThreadClock::cluster_key(old.cluster)) ||
          old.time < clock.time_of(ThreadClock::thread_key(old.cluster, old.thread)) ||
          old.time < clock.time_of(ThreadClock::warp_key(old.cluster, old.warp())));
}

CUJIT_ALSO_WIDE void take_later(Seen* __restrict to, const Seen* __restrict from, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    to[i] = {std::max(to[i].all, from[i].all), std::max(to[i].reads, from[i].reads)};
}

void forget(ClusterOrder::Clock& clock) {
  clock.warps.clear();
  clock.rest = {};
}

}  // namespace

std::array<ClusterOrder::Lane, warp_size>& ClusterOrder::lanes_of(unsigned warp) {
  auto& lanes = warps_[warp].lanes;
  if (!lanes) lanes = std::make_unique<std::array<Lane, warp_size>>();
  return *lanes;
}

Seen& ClusterOrder::entry(Clock& clock, unsigned warp) const {
  if (clock.warps.empty()) clock.warps.resize(warps_.size() + most_agents());
  return clock.warps[warp];
}

void ClusterOrder::join(Clock& clock, const Clock& other) const {
  if (!other.warps.empty()) {
    take_later(&entry(clock, 0), other.warps.data(),
               shape_.warps() + std::min(agents_, most_agents()));
  }
  if (!other.rest.is_empty()) clock.rest.join(other.rest);
}

bool ClusterOrder::orders(const Stamp& old, const Stamp& now) const {
  const Warp& warp = warps_[now.warp()];
  const unsigned lane = now.thread % warp_size;
  if (old.cluster == index_ && old.warp() == now.warp()) {
    // A load has its value by the time that the lanes exchange values.
    if (!old.has(Stamp::writes) && old.time < warp.exchange_time) return true;
    if (warp.partial && old.time < (*warp.partial)[lane][old.thread % warp_size]) return true;
  }
  const auto is_in = [&](const Clock& clock) {
    return (!clock.warps.empty() && Horizon{.seen = clock.warps.data()}.orders_warp(old, now)) ||
           knows(clock.rest, old);
  };
  return knows(known_, old) || is_in(warp.known) ||
         ((warp.knowing & lane_bit[lane]) != 0 && is_in((*warp.lanes)[lane].known));
}

void ClusterOrder::meet(Group group, bool orders_memory) {
  const auto [warp, lanes, is_whole] = group;
  Warp& state = warps_[warp];
  ++now_;
  if (const LaneMask knowing = state.knowing & lanes; knowing != 0) {
    Clock among;
    for_each_lane(knowing, [&](unsigned lane) {
      join(is_whole ? state.known : among, (*state.lanes)[lane].known);
      forget((*state.lanes)[lane].known);
    });
    state.knowing = is_whole ? state.knowing & ~lanes : state.knowing | lanes;
    for_each_lane(is_whole ? 0 : lanes, [&](unsigned lane) { (*state.lanes)[lane].known = among; });
  }
  if (is_whole) (orders_memory ? state.sync_time : state.exchange_time) = now_;
  if (!orders_memory) return;
  if (!is_whole) {
    if (!state.partial) state.partial = std::make_unique<std::array<Times, warp_size>>();
    Times times{};
    for_each_lane(lanes, [&](unsigned lane) {
      const Times& own = (*state.partial)[lane];
      for (unsigned other = 0; other < warp_size; ++other)
        times[other] = std::max(times[other], own[other]);
      times[lane] = now_;
    });
    for_each_lane(lanes, [&](unsigned lane) { (*state.partial)[lane] = times; });
  }
  // Like a barrier, it hands on the fences before it.
  const FencedLanes fenced = state.newly_fenced;
  if ((fenced[0] & lanes) == 0) return;
  unsigned widest = 0;
  while (widest + 1 < reaches && (fenced[widest + 1] & lanes) != 0) ++widest;
  fence(warp, lanes, widest);
  for (unsigned reach = 0; reach < reaches; ++reach)
    state.newly_fenced[reach] = fenced[reach] & ~lanes;
}

void ClusterOrder::add_partial_syncs(ThreadClock& clock, unsigned warp, unsigned lane) const {
  const Warp& state = warps_[warp];
  for (unsigned other = 0; state.partial && other < warp_size; ++other) {
    const std::uint32_t time = (*state.partial)[lane][other];
    if (time > std::max(barrier_time_, state.sync_time))
      clock.add(ThreadClock::thread_key(index_, warp * warp_size + other), time);
  }
}

void ClusterOrder::add_known(Clock& clock, Group group) {
  const Warp& state = warps_[group.warp];
  ++now_;
  join(clock, state.known);
  for_each_lane(state.knowing & group.lanes,
                [&](unsigned lane) { join(clock, (*state.lanes)[lane].known); });
  Seen& own = entry(clock, group.warp);
  if (group.is_whole) {
    own = {now_, now_};
    return;
  }
  own = {std::max(own.all, state.sync_time),
         std::max({own.reads, state.sync_time, state.exchange_time})};
  for_each_lane(group.lanes, [&](unsigned lane) {
    clock.rest.add(ThreadClock::thread_key(index_, group.warp * warp_size + lane), now_);
    add_partial_syncs(clock.rest, group.warp, lane);
  });
}

void ClusterOrder::wait(const Phases& barrier, Group group) {
  Warp& state = warps_[group.warp];
  if (group.is_whole) return join(state.known, barrier.completed);
  state.knowing |= group.lanes;
  for_each_lane(group.lanes, [&, &each = lanes_of(group.warp)](unsigned lane) {
    join(each[lane].known, barrier.completed);
  });
}

unsigned ClusterOrder::agent_of(Phases& barrier) {
  if (barrier.agent == 0) barrier.agent = shape_.warps() + agents_++ % most_agents();
  return barrier.agent;
}

void ClusterOrder::signal(Phases& barrier) {
  ++now_;
  entry(barrier.arrived, barrier.agent) = {now_, now_};
}

void ClusterOrder::arrive(unsigned warp, unsigned barrier) {
  Arrivals& arrivals = arrivals_[barrier * shape_.blocks + warp / shape_.block_warps];
  add_known(arrivals.known, {warp, all_lanes, true});
  for (unsigned reach = 0; reach < reaches; ++reach)
    arrivals.fenced[reach] |= warps_[warp].newly_fenced[reach];
}

bool ClusterOrder::release(unsigned rank, unsigned barrier, std::uint32_t waiting_warps) {
  const unsigned key = barrier * shape_.blocks + rank;
  const unsigned first = rank * shape_.block_warps;
  auto found = arrivals_.empty() ? arrivals_.end() : arrivals_.find(key);
  const bool is_of_block =
      found == arrivals_.end() || std::cmp_equal(std::popcount(waiting_warps), shape_.block_warps);
  if (is_of_block && shape_.blocks == 1) {
    if (found != arrivals_.end()) arrivals_.erase(found);
    release_all();
    return true;
  }
  for (unsigned warp = 0; is_of_block && warp < shape_.block_warps; ++warp)
    arrive(first + warp, barrier);
  const auto node = arrivals_.extract(key);
  for_each_lane(waiting_warps, [&](unsigned warp) {
    join(warps_[first + warp].known, node.mapped().known);
    warps_[first + warp].newly_fenced = node.mapped().fenced;
    meet({first + warp, all_lanes, true}, true);
  });
  return false;
}

void ClusterOrder::release_all() {
  barrier_time_ = ++now_;
  for (Warp& warp : warps_) {
    warp.newly_fenced = {};
    if (!warp.known.rest.is_empty()) known_.join(std::exchange(warp.known.rest, {}));
    for_each_lane(std::exchange(warp.knowing, 0), [&](unsigned lane) {
      known_.join((*warp.lanes)[lane].known.rest);
      forget((*warp.lanes)[lane].known);
    });
  }
  for (unsigned reach = 0; reach < reaches; ++reach) {
    if (!std::exchange(newly_fenced_[reach], false)) continue;
    fenced_[reach] = {known_, barrier_time_};
    fenced_[reach].known.add(ThreadClock::cluster_key(index_), barrier_time_);
    // It now holds all that the lanes' own fences did.
    for (Warp& warp : warps_) {
      if (!warp.lanes) continue;
      for (Lane& lane : *warp.lanes) lane.fenced[reach] = {};
    }
  }
}

}  // namespace cujit::sim::check
