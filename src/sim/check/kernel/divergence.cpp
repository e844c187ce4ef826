#include "sim/check/kernel/divergence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/check/kernel/early_return.hpp"
#include "sim/exec/lanewise.hpp"
#include "sim/exec/loaded_image.hpp"

namespace cujit::sim::check {
namespace {

Site only(Site site, unsigned lane) {
  site.lanes = lane_bit[lane];
  return site;
}

}  // namespace

Divergence::Divergence(const LaunchView& view, LaunchFindings& findings, std::uint64_t block)
    : view_{view}, findings_{findings}, block_{block} {
  const std::uint64_t threads = view.launch().block.volume();
  warps_.assign(align_up(threads, warp_size) / warp_size, {all_lanes, all_lanes});
  warps_.back().live = warps_.back().present >>= warps_.size() * warp_size - threads;
}

Party Divergence::party(std::string action, const Site& site, bool is_running) const {
  return party_of(view_, std::move(action), block_, site.warp * warp_size + first_lane(site.lanes),
                  site.location, is_running ? view_.call_stack() : std::vector<std::uint32_t>{});
}

void Divergence::exit(const Site& site) {
  Warp& warp = warps_[site.warp];
  warp.live &= ~site.lanes;
  if ((warp.last_access.lanes & site.lanes) == 0) return;
  warp.leavers = warp.last_access;
  warp.leavers.lanes &= site.lanes;
  leavers_ = warp.leavers;
}

void Divergence::suspect(Suspect suspect) {
  // What comes earlier in the code was only met again in a loop, or in a second call.
  if (suspect.leavers.location < suspect.waiters.location) return;
  const auto is_same = [&](const Suspect& other) {
    return other.leavers.location == suspect.leavers.location;
  };
  if (std::ranges::any_of(suspects_, is_same)) return;
  suspect.beyond = way_out_of_function(view_.image().image().program(), suspect.waiters.location,
                                       suspect.leavers.location)
                       .value_or(std::vector{suspect.leavers.location});
  suspects_.push_back(std::move(suspect));
}

void Divergence::check_suspects(const Site& site) {
  std::erase_if(suspects_, [&](const Suspect& suspect) {
    const auto& [waiters, leavers, is_barrier, beyond] = suspect;
    if (std::ranges::count(beyond, site.location) == 0 ||
        (!is_barrier && site.warp != waiters.warp))
      return false;
    const char* summary = is_barrier ? "some threads of a block go round a barrier"
                                     : "some lanes in a warp operation's mask go round it";
    findings_.add({summary, waiters.location, 0}, [&] {
      return Finding{Check::sync,
                     summary,
                     "",
                     {party(suspect.is_barrier ? "barrier" : "warp operation", suspect.waiters),
                      party("access beyond it", suspect.leavers)}};
    });
    return true;
  });
}

void Divergence::barrier_arrive(const Site& site, unsigned barrier, unsigned threads,
                                bool is_aligned) {
  warps_[site.warp].last_access = {};
  if (threads != 0) return;
  Site& first = first_arrivals_[barrier];
  if (first.lanes == 0) first = site;
  if (!is_aligned || first.location == site.location) return;
  constexpr const char* summary = "threads of a block wait at different barriers";
  findings_.add({summary, first.location, site.location}, [&] {
    return Finding{
        Check::sync, summary, "", {party("barrier", site, true), party("barrier", first)}};
  });
}

void Divergence::barrier_release(unsigned barrier) {
  const Site waiters = std::exchange(first_arrivals_[barrier], {});
  if (waiters.lanes != 0 && leavers_.lanes != 0)
    suspect({waiters, std::exchange(leavers_, {}), true});
}

void Divergence::warp_operation(const Site& site, const LaneMask* members) {
  Warp& warp = warps_[site.warp];
  const LaneMask first = members[first_lane(site.lanes)];
  if ((first & warp.leavers.lanes) != 0) suspect({site, std::exchange(warp.leavers, {}), false});
  warp.last_access.lanes &= ~site.lanes;
  const LaneMask others = lanes_where([&](unsigned lane) { return members[lane] != first; });
  if ((others & site.lanes) == 0 && (site.lanes & ~first) == 0) return;

  const auto call = [&](unsigned lane) {
    return party(fmt::format("call with mask {:#010x}", members[lane]), only(site, lane), true);
  };
  for_each_lane(site.lanes, [&](unsigned lane) {
    const LaneMask dissenting = members[lane] & site.lanes & lanes_where([&](unsigned other) {
                                  return members[other] != members[lane];
                                });
    if ((members[lane] & lane_bit[lane]) == 0) {
      constexpr const char* summary = "a lane calls a warp operation whose mask leaves it out";
      findings_.add({summary, site.location, 0},
                    [&] { return Finding{Check::sync, summary, "", {call(lane)}}; });
    } else if (dissenting != 0) {
      constexpr const char* summary = "the lanes of a warp operation give different masks";
      findings_.add({summary, site.location, 0}, [&] {
        return Finding{Check::sync, summary, "", {call(lane), call(first_lane(dissenting))}};
      });
    }
  });
}

void Divergence::shuffle(const Site& site, const LaneMask* members, const std::uint32_t* origins) {
  const LaneMask gone = warps_[site.warp].present & ~warps_[site.warp].live;
  if (gone == 0) return;
  for_each_lane(site.lanes, [&](unsigned lane) {
    if ((members[lane] & gone & lane_bit[origins[lane]]) == 0) return;
    constexpr const char* summary =
        "a shuffle reads a lane that is in its mask, but never calls it";
    findings_.add({summary, site.location, 0}, [&] {
      return Finding{
          Check::sync,
          summary,
          "",
          {party(fmt::format("read of lane {}", origins[lane]), only(site, lane), true)}};
    });
  });
}

}  // namespace cujit::sim::check
