#include "sim/check/async/in_flight.hpp"

#include <algorithm>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

std::uint64_t owner_in(Space space, std::uint64_t owner, const Site& site) {
  return space != Space::shared ? 0 : owner == own_block ? site.block : owner;
}

}  // namespace

const InFlight::Range* InFlight::Use::overlap(std::uint64_t address, std::uint64_t bytes) const {
  const auto after = std::ranges::lower_bound(ranges, address + bytes, {}, &Range::address);
  return after != ranges.begin() && after[-1].address + after[-1].bytes > address ? &after[-1]
                                                                                  : nullptr;
}

template <class Visit>
void InFlight::for_each_rival(Space space, const Use& now, const Visit& visit) {
  for (const AccessKind kind : {AccessKind::write, AccessKind::read}) {
    if (kind == AccessKind::read && now.kind == AccessKind::read) return;
    for (const Use& old : uses_of(space, kind)) {
      if (old.low >= now.high || now.low >= old.high || old.owner != now.owner) continue;
      if (old.kind != AccessKind::atomic || now.kind != AccessKind::atomic) visit(old);
    }
  }
}

void InFlight::report(Space space, const Use& old, const Range& range, const Use& now,
                      const Range& own, unsigned size) {
  const char* summary =
      "the destination of an asynchronous copy is written before the copy is waited for";
  if (old.kind == AccessKind::read) {
    summary = size == 0 ? "a buffer is refilled while an asynchronous operation still reads it"
                        : "the source of an asynchronous operation is overwritten before the "
                          "operation is waited for";
  } else if (now.kind == AccessKind::read) {
    summary = "the destination of an asynchronous copy is read before the copy is waited for";
  }
  hazards_.add(Check::race, summary, {space, std::max(range.address, own.address)},
               {{action_of(now.kind, size), with_lane(now.site, own.lane)},
                {action_of(old.kind, 0), with_lane(old.site, range.lane)}});
}

void InFlight::access(const Site& site, const Access& access) {
  if (uses_of(access.space, AccessKind::write).empty() &&
      (access.kind == AccessKind::read || uses_of(access.space, AccessKind::read).empty())) {
    return;
  }
  Use now{UINT64_MAX, 0, owner_in(access.space, access.owner, site), access.kind, false, site};
  for_each_lane(site.lanes, [&](unsigned lane) {
    now.low = std::min(now.low, access.addresses[lane]);
    now.high = std::max(now.high, access.addresses[lane] + access.size);
  });
  for_each_rival(access.space, now, [&](const Use& old) {
    if (old.overlap(now.low, now.high - now.low) == nullptr) return;
    for_each_lane(site.lanes, [&](unsigned lane) {
      const Range own{access.addresses[lane], access.size, lane};
      if (const Range* range = old.overlap(own.address, own.bytes))
        report(access.space, old, *range, now, own, access.size);
    });
  });
}

void InFlight::issue(const Site& site, const AsyncAccess& access) {
  if (access.ranges.empty()) return;
  Use now{0,
          0,
          owner_in(access.space, access.owner, site),
          access.kind,
          access.is_proxied,
          site,
          {access.ranges.begin(), access.ranges.end()}};
  if (!std::ranges::is_sorted(now.ranges, {}, &Range::address))
    std::ranges::sort(now.ranges, {}, &Range::address);
  now.low = now.ranges.front().address;
  for (const Range& range : now.ranges) now.high = std::max(now.high, range.address + range.bytes);
  for_each_rival(access.space, now, [&](const Use& old) {
    // Compilers fetch a broadcast value with several cp.async to one place.
    if (old.kind == now.kind && !old.is_proxied && !now.is_proxied) return;
    for (const Range& own : now.ranges) {
      if (const Range* range = old.overlap(own.address, own.bytes))
        return report(access.space, old, *range, now, own, 0);
    }
  });
  uses_of(access.space, access.kind).push_back(std::move(now));
  ++count_;
}

void InFlight::end(const Site& site, const AsyncAccess& access) {
  if (access.ranges.empty()) return;
  std::vector<Use>& uses = uses_of(access.space, access.kind);
  const Range& first = access.ranges.front();
  const auto found = std::ranges::find_if(uses, [&](const Use& use) {
    return use.site.location == site.location && use.site.warp == site.warp &&
           use.site.block == site.block &&
           use.owner == owner_in(access.space, access.owner, site) &&
           (use.site.lanes & site.lanes) == site.lanes &&
           std::ranges::any_of(use.ranges, [&](const Range& range) {
             return range.address == first.address && range.lane == first.lane;
           });
  });
  if (found == uses.end()) return;
  found->site.lanes &= ~site.lanes;
  if (found->site.lanes != 0) {
    std::erase_if(found->ranges,
                  [&](const Range& range) { return (site.lanes & lane_bit[range.lane]) != 0; });
    if (!found->ranges.empty()) return;
  }
  uses.erase(found);
  --count_;
}

}  // namespace cujit::sim::check
