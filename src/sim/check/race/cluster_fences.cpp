// Order through fences, and the flags that follow them.

#include <algorithm>

#include "sim/check/race/cluster_order.hpp"

namespace cujit::sim::check {

ThreadClock ClusterOrder::as_trie(const Clock& clock) const {
  ThreadClock trie = clock.rest;
  for (unsigned warp = 0; warp < clock.warps.size(); ++warp) {
    if (clock.warps[warp].all > barrier_time_)
      trie.add(ThreadClock::warp_key(index_, warp), clock.warps[warp].all);
  }
  return trie;
}

void ClusterOrder::fence(unsigned warp, LaneMask lanes, unsigned reach) {
  ++now_;
  has_fenced_ = true;
  Warp& state = warps_[warp];
  Fenced common{known_, now_, barrier_time_, state.sync_time};
  common.known.join(as_trie(state.known));
  for_each_lane(lanes, [&, &each = lanes_of(warp)](unsigned lane) {
    Fenced fenced = common;
    if ((state.knowing & lane_bit[lane]) != 0) fenced.known.join(as_trie(each[lane].known));
    add_partial_syncs(fenced.known, warp, lane);
    std::fill_n(each[lane].fenced.begin(), reach + 1, fenced);
  });
  for (unsigned within = 0; within <= reach; ++within) {
    state.newly_fenced[within] |= lanes;
    newly_fenced_[within] = true;
  }
}

const ClusterOrder::Fenced* ClusterOrder::last_fence(unsigned thread, unsigned reach) const {
  const auto& lanes = warps_[thread / warp_size].lanes;
  const Fenced* fenced = lanes ? &(*lanes)[thread % warp_size].fenced[reach] : nullptr;
  return fenced != nullptr && fenced->time != 0 ? fenced : nullptr;
}

void ClusterOrder::add_fenced(ThreadClock& clock, unsigned thread, unsigned reach) const {
  clock.join(fenced_[reach].known);
  const Fenced* const fenced = last_fence(thread, reach);
  if (fenced == nullptr) return;
  clock.join(fenced->known);
  if (fenced->time > clock.time_of(ThreadClock::warp_key(index_, thread / warp_size)))
    clock.add(ThreadClock::thread_key(index_, thread), fenced->time);
  clock.add(ThreadClock::warp_key(index_, thread / warp_size), fenced->warp_sync);
  clock.add(ThreadClock::cluster_key(index_), fenced->barrier);
}

void ClusterOrder::arrive_relaxed(Phases& barrier, Group group) {
  const unsigned first = group.warp * warp_size;
  std::uint32_t all_fenced = group.is_whole ? UINT32_MAX : 0;
  for_each_lane(group.lanes, [&](unsigned lane) {
    const Fenced* const fenced = last_fence(first + lane, 0);
    all_fenced = std::min(all_fenced, fenced != nullptr ? fenced->time : 0);
  });
  barrier.arrived.rest.add(ThreadClock::warp_key(index_, group.warp), all_fenced);
  for_each_lane(group.lanes,
                [&](unsigned lane) { add_fenced(barrier.arrived.rest, first + lane, 0); });
}

void ClusterOrder::publish(std::uint64_t key, unsigned thread, unsigned reach) {
  if (last_fence(thread, reach) == nullptr && fenced_[reach].time == 0) return;
  auto& [clock, first_version] = flags_of(reach).by_address[key];
  add_fenced(clock, thread, reach);
  const std::uint64_t version = ++device_flags_.version;
  if (first_version == 0) first_version = version;
  clock.mark_as(first_version, version);
}

void ClusterOrder::synchronize_through(Group group, const Access& access, unsigned owner) {
  const bool releases = access.kind != AccessKind::read && access.ordering >= Ordering::release;
  if (!has_fenced_ && !releases && device_flags_.by_address.empty()) return;
  if (releases) fence(group.warp, group.lanes, reach_of(access.scope));
  const unsigned of_space =
      reach_of(access.space == Space::shared ? Scope::cluster : Scope::device);
  const unsigned widest = std::min(reach_of(access.scope), of_space);
  const std::uint64_t rank = group.warp / shape_.block_warps;
  for_each_lane(group.lanes, [&](unsigned lane) {
    const std::uint64_t word = word_key(access.space, owner, access.addresses[lane]);
    const auto key = [&](unsigned reach) { return reach == 0 ? word | rank << 56U : word; };
    for (unsigned reach = 0; access.kind != AccessKind::write && reach <= of_space; ++reach) {
      const auto& flags = flags_of(reach).by_address;
      const auto found = flags.empty() ? flags.end() : flags.find(key(reach));
      if (found == flags.end()) continue;
      lanes_of(group.warp)[lane].known.rest.join(found->second.clock);
      warps_[group.warp].knowing |= lane_bit[lane];
    }
    if (access.kind == AccessKind::read) return;
    const unsigned thread = group.warp * warp_size + lane;
    const auto times = [&](unsigned reach) {
      const Fenced* const own = last_fence(thread, reach);
      return std::pair{fenced_[reach].time, own != nullptr ? own->time : 0};
    };
    for (unsigned reach = 0; reach <= widest; ++reach) {
      if (reach == widest || times(reach) != times(reach + 1)) publish(key(reach), thread, reach);
    }
  });
}

}  // namespace cujit::sim::check
