#include "sim/check/async/proxy_fences.hpp"

#include <algorithm>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {

void ProxyFences::write(unsigned owner, const Site& site, const Access& access,
                        WarpClocks::Moment now) {
  std::vector<Page>& pages = blocks_[owner];
  if (pages.empty()) pages.resize(shared_bytes_ / piece_bytes / page_pieces + 1);
  for_each_lane(site.lanes, [&](unsigned lane) {
    if (access.addresses[lane] >= shared_bytes_) return;
    const std::uint64_t piece = access.addresses[lane] / piece_bytes;
    Page& page = pages[piece / page_pieces];
    if (page.empty()) page.resize(page_pieces);
    page[piece % page_pieces] = {now,
                                 site.location,
                                 static_cast<std::uint8_t>(site.warp),
                                 static_cast<std::uint8_t>(lane),
                                 static_cast<std::uint8_t>(access.size),
                                 access.kind,
                                 site.block};
  });
}

void ProxyFences::issue(unsigned owner, const Site& site, const AsyncAccess& access,
                        const WarpClocks::Clock& clock) {
  std::vector<Page>& pages = blocks_[owner];
  if (pages.empty() || (access.kind != AccessKind::write && !access.is_proxied)) return;
  for (const AsyncAccess::Range& range : access.ranges) {
    const std::uint64_t end = std::min(range.address + range.bytes, shared_bytes_);
    for (std::uint64_t piece = range.address / piece_bytes; piece * piece_bytes < end; ++piece) {
      Page& page = pages[piece / page_pieces];
      if (page.empty()) {
        piece |= page_pieces - 1;
        continue;
      }
      Write& last = page[piece % page_pieces];
      if (access.kind == AccessKind::write) last = {};
      // One that it does not follow at all is an ordinary race.
      if (clock.has_fenced(last.moment) || !clock.follows(last.moment)) continue;
      hazards_.add(Check::race,
                   "an asynchronous operation reads shared memory with no fence.proxy.async after "
                   "it was written",
                   {Space::shared, piece * piece_bytes},
                   {{action_of(access.kind, 0), with_lane(site, range.lane)},
                    {action_of(last.kind, last.size),
                     {last.block, last.warp, lane_bit[last.lane], last.location}}});
      return;
    }
  }
}

void ProxyFences::tensor_map(const Site& site, TensorMapEvent event, std::uint64_t address) {
  if (event == TensorMapEvent::changed) {
    changed_maps_[address] = site;
  } else if (event == TensorMapEvent::acquired) {
    changed_maps_.erase(address);
  } else if (const auto found = changed_maps_.find(address); found != changed_maps_.end()) {
    hazards_.add(
        Check::race,
        "a tensor map is used with no fence.proxy.tensormap to acquire it after it was changed",
        {Space::global, address}, {{"use", site}, {"change", found->second}});
  }
}

}  // namespace cujit::sim::check
