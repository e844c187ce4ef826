#include "sim/check/kernel/block_order.hpp"

#include <algorithm>
#include <bit>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

bool knows(const ThreadClock& clock, const Stamp& old) {
  return !clock.is_empty() &&
         (old.time < clock.time_of(ThreadClock::block_key(old.block)) ||
          old.time < clock.time_of(ThreadClock::thread_key(old.block, old.thread)) ||
          old.time < clock.time_of(ThreadClock::warp_key(old.block, old.warp())));
}

}  // namespace

std::array<BlockOrder::Lane, warp_size>& BlockOrder::lanes_of(unsigned warp) {
  auto& lanes = warps_[warp].lanes;
  if (!lanes) lanes = std::make_unique<std::array<Lane, warp_size>>();
  return *lanes;
}

bool BlockOrder::orders(const Stamp& old, const Stamp& now) const {
  const Warp& warp = warps_[now.warp()];
  const unsigned lane = now.thread % warp_size;
  if (old.block == index_ && old.warp() == now.warp()) {
    // A load has its value by the time that the lanes exchange values.
    if (!old.has(Stamp::writes) && old.time < warp.exchange_time) return true;
    if (warp.partial && old.time < (*warp.partial)[lane][old.thread % warp_size]) return true;
  }
  return knows(known_, old) || (warp.lanes && knows((*warp.lanes)[lane].known, old));
}

void BlockOrder::fence(unsigned warp, LaneMask lanes, Scope scope) {
  ++now_;
  Warp& state = warps_[warp];
  const unsigned widest = scope == Scope::block ? 0 : 1;
  for_each_lane(lanes, [&, &each = lanes_of(warp)](unsigned lane) {
    Fenced fenced{known_, now_, horizon(warp)};
    fenced.known.join(each[lane].known);
    for (unsigned other = 0; state.partial && other < warp_size; ++other) {
      const std::uint32_t time = (*state.partial)[lane][other];
      if (time <= std::max(barrier_time_, state.sync_time)) continue;
      fenced.known.add(ThreadClock::thread_key(index_, warp * warp_size + other), time);
    }
    std::fill_n(each[lane].fenced.begin(), widest + 1, fenced);
  });
  for (unsigned reach = 0; reach <= widest; ++reach) {
    state.newly_fenced[reach] |= lanes;
    newly_fenced_[reach] = true;
  }
}

void BlockOrder::publish(Flags& flags, std::uint64_t address, unsigned thread, unsigned reach) {
  const auto& lanes = warps_[thread / warp_size].lanes;
  const Fenced* fenced = lanes ? &(*lanes)[thread % warp_size].fenced[reach] : nullptr;
  if (fenced != nullptr && fenced->time == 0) fenced = nullptr;
  if (fenced == nullptr && fenced_[reach].is_empty()) return;
  auto& [clock, first_version] = flags.by_address[address];
  clock.join(fenced_[reach]);
  if (fenced != nullptr) {
    clock.join(fenced->known);
    clock.add(ThreadClock::thread_key(index_, thread), fenced->time);
    clock.add(ThreadClock::warp_key(index_, thread / warp_size), fenced->horizon.warp_sync);
    clock.add(ThreadClock::block_key(index_), fenced->horizon.barrier);
  }
  const std::uint64_t version = ++device_flags_.version;
  if (first_version == 0) first_version = version;
  clock.mark_as(first_version, version);
}

void BlockOrder::synchronize_through(const Site& site, const Access& access) {
  const bool releases = access.kind != AccessKind::read && access.ordering >= Ordering::release;
  if (now_ == 0 && !releases && device_flags_.by_address.empty()) return;
  const bool is_global = access.space != Space::shared;
  if (releases) fence(site.warp, site.lanes, access.scope);
  for_each_lane(site.lanes, [&](unsigned lane) {
    // The parts of a word may be written one way and read another.
    const std::uint64_t address =
        (access.addresses[lane] & ~std::uint64_t{3}) + window_of(access.space);
    const auto acquire = [&](const Flags& flags) {
      if (flags.by_address.empty()) return;
      const auto found = flags.by_address.find(address);
      if (found != flags.by_address.end())
        lanes_of(site.warp)[lane].known.join(found->second.clock);
    };
    if (access.kind != AccessKind::write) {
      acquire(flags_);
      if (is_global) acquire(device_flags_);
    }
    if (access.kind == AccessKind::read) return;
    const unsigned thread = site.warp * warp_size + lane;
    const bool goes_beyond = is_global && access.scope != Scope::block;
    if (goes_beyond) publish(device_flags_, address, thread, 1);
    const auto& lanes = warps_[site.warp].lanes;
    const bool is_all_published =
        goes_beyond &&
        fenced_[0].time_of(ThreadClock::block_key(index_)) ==
            fenced_[1].time_of(ThreadClock::block_key(index_)) &&
        (!lanes || (*lanes)[lane].fenced[0].time == (*lanes)[lane].fenced[1].time);
    if (!is_all_published) publish(flags_, address, thread, 0);
  });
}

void BlockOrder::meet(unsigned warp, LaneMask lanes, bool is_whole_warp, bool orders_memory) {
  Warp& state = warps_[warp];
  ++now_;
  if (state.lanes) {
    ThreadClock known;
    for_each_lane(lanes, [&](unsigned lane) { known.join((*state.lanes)[lane].known); });
    for_each_lane(lanes, [&](unsigned lane) { (*state.lanes)[lane].known = known; });
  }
  if (is_whole_warp) (orders_memory ? state.sync_time : state.exchange_time) = now_;
  if (!orders_memory) return;
  if (!is_whole_warp) {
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
  const std::array fenced = state.newly_fenced;
  if ((fenced[0] & lanes) == 0) return;
  fence(warp, lanes, (fenced[1] & lanes) != 0 ? Scope::device : Scope::block);
  state.newly_fenced = {fenced[0] & ~lanes, fenced[1] & ~lanes};
}

void BlockOrder::arrive(unsigned warp, unsigned barrier) {
  Arrivals& arrivals = arrivals_[barrier];
  arrivals.warps |= 1U << warp;
  arrivals.known.add(ThreadClock::warp_key(index_, warp), ++now_);
  if (!warps_[warp].lanes) return;
  for (const Lane& lane : *warps_[warp].lanes) arrivals.known.join(lane.known);
}

bool BlockOrder::release(unsigned barrier, std::uint32_t waiting_warps) {
  const auto arrivals =
      arrivals_.empty() ? decltype(arrivals_)::node_type{} : arrivals_.extract(barrier);
  if (!arrivals || std::cmp_equal(std::popcount(waiting_warps), warps_.size())) {
    release_whole_block();
    return true;
  }
  std::array<LaneMask, reaches> fenced{};
  for_each_lane(arrivals.mapped().warps, [&](unsigned warp) {
    for (unsigned reach = 0; reach < reaches; ++reach)
      fenced[reach] |= warps_[warp].newly_fenced[reach];
  });
  for_each_lane(waiting_warps, [&](unsigned warp) {
    lanes_of(warp)[0].known.join(arrivals.mapped().known);
    warps_[warp].newly_fenced = fenced;
    meet(warp, all_lanes, true, true);
  });
  return false;
}

void BlockOrder::release_whole_block() {
  barrier_time_ = ++now_;
  for (Warp& warp : warps_) {
    warp.newly_fenced = {};
    if (!warp.lanes) continue;
    for (Lane& lane : *warp.lanes) known_.join(std::exchange(lane.known, {}));
  }
  for (unsigned reach = 0; reach < reaches; ++reach) {
    if (!std::exchange(newly_fenced_[reach], false)) continue;
    fenced_[reach] = known_;
    fenced_[reach].add(ThreadClock::block_key(index_), barrier_time_);
    // It now holds all that the lanes' own fences did.
    for (Warp& warp : warps_) {
      if (!warp.lanes) continue;
      for (Lane& lane : *warp.lanes) lane.fenced[reach] = {};
    }
  }
}

}  // namespace cujit::sim::check
