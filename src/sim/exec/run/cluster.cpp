#include "sim/exec/run/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/exec/run/grid.hpp"

namespace cujit::sim {
namespace {

/// Rounds in which all threads spin, before their blocks count as unable to do anything else.
constexpr std::uint64_t idle_rounds_before_landing = 8;
/// The same for threads that look busy, since not every wait can be recognised.
constexpr std::uint64_t quiet_rounds_before_landing = 1024;
/// A cluster that waits only for itself keeps its worker this long, which then starts no others.
constexpr unsigned rounds_per_lone_turn = 1024;

// A loop around a wait may give up by itself, so a deadlock takes two long watches in which nothing
// else happens. Under an observer a watch is counted and not timed, so that runs repeat.
constexpr std::uint64_t failures_per_counted_watch = 1U << 22U;
constexpr std::uint64_t failures_per_timed_watch = 1024;
constexpr std::chrono::seconds time_per_watch{1};

}  // namespace

Cluster::Cluster(Grid& grid, RangeCache& ranges) : observer{grid.launch().observer}, grid_{grid} {
  for (unsigned rank = 0; rank < grid.launch().cluster.volume(); ++rank) {
    blocks_.push_back(std::make_unique<Block>(grid, *this, rank, ranges));
  }
  warps_per_block_ = blocks_.front()->warps().size();
  warps_.resize(blocks_.size() * warps_per_block_);
}

template <class Visit>
void Cluster::for_each_warp(const Visit& visit) {
  for (const auto& block : blocks_) {
    for (const auto& warp : block->warps()) visit(*warp, of(*warp));
  }
}

void Cluster::start(std::uint64_t number) {
  const Dim3& grid = grid_.launch().grid;
  const Dim3& shape = grid_.launch().cluster;
  live_blocks_ = blocks_.size();
  quiet_rounds_ = idle_rounds_ = 0;
  if (std::exchange(has_waited_, false)) std::ranges::fill(warps_, OfWarp{});
  for (const auto& block : blocks_) {
    std::uint64_t index = number;
    if (blocks_.size() > 1) {
      const Dim3 outer =
          position_in({grid.x / shape.x, grid.y / shape.y, grid.z / shape.z}, number);
      const Dim3 inner = position_in(shape, block->rank);
      index = (std::uint64_t{outer.z * shape.z + inner.z} * grid.y + outer.y * shape.y + inner.y) *
                  grid.x +
              outer.x * shape.x + inner.x;
    }
    if (observer != nullptr) observer->block_begin(index);
    block->start(index);
  }
}

Pause Cluster::run_round(std::uint64_t& count) {
  bool is_idle = true;
  for (const auto& block : blocks_) {
    if (block->has_finished()) continue;
    is_idle &= block->run(count) == Pause::spinning;
    if (block->has_faulted()) return Pause::busy;
    if (!block->has_finished()) continue;
    block->copies.finish();
    --live_blocks_;
  }
  if (has_finished()) {
    // Until now, the others could reach a block that had left.
    for (std::size_t i = 0; observer != nullptr && i < blocks_.size(); ++i)
      observer->block_end(blocks_[i]->index());
    return Pause::busy;
  }
  // Threads that exit count as having arrived.
  may_release_ = true;
  quiet_rounds_ = std::exchange(has_had_event_, false) ? 0 : quiet_rounds_ + 1;
  idle_rounds_ = is_idle && quiet_rounds_ != 0 ? idle_rounds_ + 1 : 0;
  if (idle_rounds_ >= idle_rounds_before_landing || quiet_rounds_ >= quiet_rounds_before_landing) {
    if (land_one()) {
      idle_rounds_ = 0;
      return Pause::busy;
    }
  }
  return idle_rounds_ != 0 ? Pause::spinning : Pause::busy;
}

Pause Cluster::run(std::uint64_t& count) {
  for (unsigned round = 0; round < rounds_per_lone_turn; ++round) {
    const Pause pause = run_round(count);
    if (pause != Pause::spinning || !has_waited_) return pause;
    if (idle_rounds_ == 1) {
      watches_ = 0;
      begin_watch();
    }
    if (idle_rounds_ <= idle_rounds_before_landing) continue;
    if (!waits_only_for_itself()) return pause;
    if (!watch_is_over()) continue;
    if (++watches_ < 2) {
      begin_watch();
      continue;
    }
    report_endless_waits();
    break;
  }
  return Pause::busy;
}

bool Cluster::land_one() {
  return std::ranges::any_of(blocks_, [](const auto& block) { return block->copies.land_one(); });
}

void Cluster::arrive(const Warp& warp) {
  OfWarp& state = of(warp);
  state.arrived |= warp.mask;
  state.released &= ~warp.mask;
  has_waited_ = true;
  note_event();
  release_if_complete();
}

void Cluster::release_if_complete() {
  may_release_ = false;
  LaneMask missing = 0;
  LaneMask arrived = 0;
  for_each_warp([&](const Warp& warp, const OfWarp& state) {
    missing |= warp.live & ~state.arrived;
    arrived |= state.arrived;
  });
  if (missing != 0 || arrived == 0) return;
  for (OfWarp& state : warps_) state.released |= std::exchange(state.arrived, 0);
  note_event();
  if (observer != nullptr) observer->phase_complete({index(), PhaseBarrier::of_cluster});
}

LaneMask Cluster::pass(const Warp& warp) {
  OfWarp& state = of(warp);
  if (may_release_ && (warp.mask & ~state.released) != 0) release_if_complete();
  const LaneMask passing = warp.mask & state.released;
  state.released &= ~passing;
  return passing;
}

unsigned Cluster::note_failed_wait(const Warp& warp, LaneMask lanes, Mbarrier barrier) {
  OfWarp& state = of(warp);
  has_waited_ = true;
  ++failures_;
  state.failed |= lanes;
  // What holds a cluster up is seldom its own barrier.
  if (barrier.block != nullptr || state.awaited.block == nullptr) {
    state.awaited = barrier;
    state.wait = warp.site(warp.pc[-1]);
    state.wait.lanes = lanes;
  }
  return ++state.failures;
}

void Cluster::begin_watch() {
  failures_ = 0;
  watch_start_ = {};
  for_each_warp([](Warp& warp, OfWarp& state) {
    state.failed = 0;
    state.awaited = {};
    warp.has_polled_memory = false;
  });
}

bool Cluster::waits_only_for_itself() {
  bool does = true;
  for_each_warp([&](Warp& warp, const OfWarp& state) {
    does &= !warp.has_polled_memory;
    for (const Path& path : warp.paths())
      does &= path.wait >= Path::Wait::barrier || (path.lanes & ~state.failed) == 0;
  });
  return does;
}

bool Cluster::watch_is_over() {
  if (observer != nullptr) return failures_ >= failures_per_counted_watch;
  const auto now = std::chrono::steady_clock::now();
  if (watch_start_ == decltype(now){}) watch_start_ = now;
  return failures_ >= failures_per_timed_watch && now - watch_start_ >= time_per_watch;
}

void Cluster::report_endless_waits() {
  Census census;
  const Warp* blamed = nullptr;
  for_each_warp([&](const Warp& warp, const OfWarp& state) {
    if (state.failed == 0) return;
    const bool is_object = state.awaited.block != nullptr;
    if (blamed == nullptr || (is_object && of(*blamed).awaited.block == nullptr)) blamed = &warp;
    const std::string place = grid_.locate(state.wait.location).to_string();
    census.add(is_object ? fmt::format("wait at {} for an mbarrier: {}", place,
                                       state.awaited.describe_need())
                         : "wait in the cluster's barrier at " + place,
               static_cast<unsigned>(std::popcount(state.failed)));
  });
  if (blamed == nullptr) return;
  if (observer != nullptr) {
    for_each_warp([&](const Warp& warp, const OfWarp& state) {
      if (state.failed == 0) return;
      if (state.awaited.block != nullptr) {
        observer->endless_wait(state.wait, state.awaited.name(), state.awaited.describe_need());
      } else if (&warp == blamed) {
        observer->endless_wait(state.wait, {index(), PhaseBarrier::of_cluster},
                               "some threads never arrive");
      }
    });
  }
  const Site& site = of(*blamed).wait;
  const Dim3 thread =
      position_in(grid_.launch().block, site.warp * warp_size + first_lane(site.lanes));
  grid_.fail({FaultKind::deadlock,
              "deadlock: threads wait for a phase that nothing can complete" + census.to_string(),
              {},
              blamed->block.position(),
              thread,
              grid_.locate(site.location)},
             index());
}

}  // namespace cujit::sim
