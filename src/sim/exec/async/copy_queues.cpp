#include "sim/exec/async/copy_queues.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/run/cluster.hpp"

namespace cujit::sim {
namespace {

// A kernel that never waits must not fill the host's memory, so past these the oldest completes.
constexpr std::size_t most_small_copies = 1024;
constexpr std::size_t most_stores = 128;
constexpr std::size_t most_signal_weight = 1U << 20U;

/// In rows.
std::size_t weight_of(const Transfer* transfer) {
  return 8 + (transfer != nullptr ? transfer->rows.size() : 0);
}

}  // namespace

template <class Tell>
void CopyQueues::tell_sides(const SmallCopy& copy, LaneMask lanes, const Tell& tell) {
  if (observer_ == nullptr) return;
  Site site = copy.site;
  site.lanes = lanes;
  ranges_.clear();
  for_each_lane(lanes, [&](unsigned lane) {
    if (copy.read[lane] != 0) ranges_.push_back({copy.source[lane], copy.read[lane], lane});
  });
  if (!ranges_.empty()) tell(site, {Space::global, AccessKind::read, ranges_, own_block, false});
  ranges_.clear();
  for_each_lane(
      lanes, [&](unsigned lane) { ranges_.push_back({copy.destination[lane], copy.size, lane}); });
  tell(site, {Space::shared, AccessKind::write, ranges_, own_block, false});
}

template <class Tell>
void CopyQueues::tell_sides(const Transfer& transfer, const Tell& tell) {
  if (observer_ == nullptr) return;
  for (const auto side : {&Transfer::far_side, &Transfer::tile_side}) {
    const AsyncAccess access = (transfer.*side)(ranges_);
    if (!access.ranges.empty()) tell(access);
  }
}

CopyQueues::OfWarp& CopyQueues::of_warp(unsigned warp) {
  if (warp >= warps_.size()) warps_.resize(warp + 1);
  return warps_[warp];
}

void CopyQueues::clear() {
  for (OfWarp& warp : warps_) {
    warp.small.clear();
    warp.stores.clear();
  }
  signals_.clear();
  signal_weight_ = 0;
}

void CopyQueues::finish() {
  for (OfWarp& warp : warps_) {
    for (Store& store : warp.stores) {
      if (!std::exchange(store.has_landed, true)) store.transfer.land();
    }
  }
}

bool CopyQueues::land_one() {
  for (OfWarp& warp : warps_) {
    for (Store& store : warp.stores) {
      if (std::exchange(store.has_landed, true)) continue;
      store.transfer.land();
      return true;
    }
    for (SmallCopy& copy : warp.small) {
      if (copy.unlanded == 0) continue;
      land(copy, copy.unlanded);
      return true;
    }
  }
  if (signals_.empty()) return false;
  complete_first(signals_.begin());
  return true;
}

void CopyQueues::land(SmallCopy& copy, LaneMask lanes) {
  std::byte* const shared = block_.shared();
  for_each_lane(lanes & copy.unlanded, [&](unsigned lane) {
    std::byte* const to = shared + copy.destination[lane];
    const unsigned read = copy.read[lane];
    if (read == 16) return void(std::memcpy(to, copy.from[lane], 16));
    if (read != 0) std::memcpy(to, copy.from[lane], read);
    if (read != copy.size) std::memset(to + read, 0, copy.size - read);
  });
  copy.unlanded &= ~lanes;
}

void CopyQueues::end(SmallCopy& copy, LaneMask lanes) {
  if (lanes == 0) return;
  tell_sides(copy, lanes, [&](const Site& site, const AsyncAccess& access) {
    observer_->async_wait(site, access);
  });
  land(copy, lanes);
  copy.site.lanes &= ~lanes;
}

void CopyQueues::end(Store& store, bool only_reads) {
  Transfer& transfer = store.transfer;
  tell_sides(transfer, [&](const AsyncAccess& access) {
    if (access.kind == AccessKind::read ? !store.is_read : !only_reads)
      observer_->async_wait(transfer.site, access);
  });
  store.is_read = true;
  transfer.read_source();
  if (!only_reads && !std::exchange(store.has_landed, true)) transfer.land();
}

void CopyQueues::add(const SmallCopy& copy) {
  tell_sides(copy, copy.site.lanes, [&](const Site& site, const AsyncAccess& access) {
    observer_->async_issue(site, access);
  });
  OfWarp& warp = of_warp(copy.site.warp);
  if (warp.small.size() == most_small_copies) {
    end(warp.small.front(), warp.small.front().site.lanes);
    warp.small.pop_front();
  }
  SmallCopy& added = warp.small.emplace_back(copy);
  added.group = warp.small_groups;
  added.unlanded = copy.site.lanes;
  added.number = ++small_copies_;
}

void CopyQueues::add_store(Transfer transfer) {
  tell_sides(transfer,
             [&](const AsyncAccess& access) { observer_->async_issue(transfer.site, access); });
  OfWarp& warp = of_warp(transfer.site.warp);
  if (warp.stores.size() == most_stores) {
    end(warp.stores.front(), false);
    warp.stores.pop_front();
  }
  const std::uint32_t group = warp.bulk_groups[first_lane(transfer.site.lanes)];
  warp.stores.push_back({std::move(transfer), group});
}

void CopyQueues::add_signalling(Transfer transfer, std::uint32_t barrier) {
  tell_sides(transfer,
             [&](const AsyncAccess& access) { observer_->async_issue(transfer.site, access); });
  add_signal(std::move(transfer), barrier);
}

void CopyQueues::add_arrival(const Site& site, std::uint32_t barrier) {
  const auto is_theirs = [&](const SmallCopy& copy) { return (copy.site.lanes & site.lanes) != 0; };
  if (std::ranges::none_of(of_warp(site.warp).small, is_theirs))
    return complete(LateArrival{site}, {&block_, barrier});
  add_signal(LateArrival{site, small_copies_}, barrier);
}

void CopyQueues::add_signal(Signal signal, std::uint32_t barrier) {
  signal_weight_ += weight_of(std::get_if<Transfer>(&signal));
  signals_[barrier].push_back(std::move(signal));
  block_.cluster.note_event();
  while (signal_weight_ > most_signal_weight) complete_first(signals_.begin());
}

bool CopyQueues::complete_one_for(Mbarrier barrier) {
  const auto queue = signals_.find(barrier.address);
  if (queue == signals_.end()) return false;
  // While threads have yet to arrive, the phase cannot end anyway.
  const auto arrives = [](const Signal& signal) {
    return std::holds_alternative<LateArrival>(signal);
  };
  if (barrier.state().pending != 0 && std::ranges::none_of(queue->second, arrives)) return false;
  complete_first(queue);
  return true;
}

void CopyQueues::complete_first(std::map<std::uint32_t, std::deque<Signal>>::iterator queue) {
  const Mbarrier barrier{&block_, queue->first};
  Signal signal = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty()) signals_.erase(queue);
  signal_weight_ -= weight_of(std::get_if<Transfer>(&signal));
  complete(std::move(signal), barrier);
}

void CopyQueues::complete(Signal signal, Mbarrier barrier) {
  if (auto* const transfer = std::get_if<Transfer>(&signal)) {
    tell_sides(*transfer, [&](const AsyncAccess& access) {
      observer_->async_signal(transfer->site, access, barrier.name());
    });
    transfer->land();
    return barrier.advance(0, 0 - transfer->bytes());
  }
  const auto& [site, follows] = std::get<LateArrival>(signal);
  std::deque<SmallCopy>& copies = of_warp(site.warp).small;
  for (SmallCopy& copy : copies) {
    if (copy.number > follows) break;
    end(copy, copy.site.lanes & site.lanes);
  }
  while (!copies.empty() && copies.front().site.lanes == 0) copies.pop_front();
  if (observer_ != nullptr) observer_->phase_arrive(site, barrier.name(), Ordering::release);
  for (int left = std::popcount(site.lanes); left > 0; --left) barrier.advance(1, 0);
}

void CopyQueues::commit(const Site& site, bool is_bulk) {
  OfWarp& warp = of_warp(site.warp);
  Row<std::uint32_t>& groups = is_bulk ? warp.bulk_groups : warp.small_groups;
  for (unsigned lane = 0; lane < warp_size; ++lane) groups[lane] += site.lanes >> lane & 1U;
}

void CopyQueues::wait_for_small(const Site& site, std::uint32_t newest) {
  OfWarp& warp = of_warp(site.warp);
  LaneMask looking = site.lanes;
  for (auto copy = warp.small.begin(); copy != warp.small.end() && looking != 0; ++copy) {
    const LaneMask theirs = copy->site.lanes & looking;
    if (theirs == 0) continue;
    const LaneMask due = lanes_where(
        [&](unsigned lane) { return warp.small_groups[lane] - copy->group[lane] > newest; });
    end(*copy, theirs & due);
    looking &= ~theirs | due;
  }
  while (!warp.small.empty() && warp.small.front().site.lanes == 0) warp.small.pop_front();
}

void CopyQueues::wait_for_stores(const Site& site, std::uint32_t newest, bool only_reads) {
  OfWarp& warp = of_warp(site.warp);
  const auto is_due = [&](const Store& store) {
    const LaneMask lane = store.transfer.site.lanes;
    return (lane & site.lanes) != 0 && warp.bulk_groups[first_lane(lane)] - store.group > newest;
  };
  for (Store& store : warp.stores) {
    if (is_due(store) && !(only_reads && store.is_read)) end(store, only_reads);
  }
  if (!only_reads) std::erase_if(warp.stores, is_due);
}

}  // namespace cujit::sim
