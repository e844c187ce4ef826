#include "sim/exec/run/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <random>

#include "sim/exec/instructions/barrier.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/grid.hpp"

namespace cujit::sim {

Block::Block(Grid& grid, Cluster& cluster, unsigned rank, RangeCache& ranges)
    : cluster{cluster},
      rank{rank},
      copies{*this, grid.launch().observer},
      grid_{grid},
      shared_(align_up(grid.shared_end, 128) / sizeof(CacheLine)) {
  for (unsigned index = 0; index * warp_size < grid.launch().block.volume(); ++index) {
    warps_.push_back(std::make_unique<Warp>(grid, *this, ranges, index));
    turns_.push_back(warps_.back().get());
  }
  if (grid.launch().engine != nullptr && grid.launch().observer == nullptr &&
      !grid.program.probes) {
    native_ = std::make_unique<NativeRunner>(*grid.launch().engine, grid, *this);
  }
  if (const unsigned seed = grid.launch().seed; seed != 0) {
    std::minstd_rand random{seed};
    for (std::size_t i = turns_.size(); i > 1; --i) std::swap(turns_[i - 1], turns_[random() % i]);
  }
}

void Block::start(std::uint64_t index) {
  index_ = index;
  position_ = position_in(grid_.launch().grid, index);
  live_warps_ = warps_.size();
  warpgroups_.clear();
  copies.clear();
  for_each_lane(std::exchange(barriers_in_use_, 0), [&](unsigned i) { barriers_[i] = {}; });
  starts_natively_ = native_ && grid_.launch().cluster.volume() == 1 && native_->has_kernel();
  if (starts_natively_) return;
  for (const auto& warp : warps_) warp->start();
}

Pause Block::run(std::uint64_t& count) {
  unsigned runs = 0;
  if (std::exchange(starts_natively_, false) && native_->run_block(turns_, count, runs)) {
    live_warps_ = 0;
    return Pause::busy;
  }
  unsigned spins = 0;
  for (bool has_paused = false; !has_paused && !has_finished();) {
    const unsigned runs_before = runs;
    for (Warp* const warp : turns_) {
      if (warp->is_blocked()) continue;
      try {
        const Pause pause = warp->run(count);
        ++runs;
        spins += pause == Pause::spinning ? 1 : 0;
        has_paused |= pause != Pause::blocked;
      } catch (const Trap& trap) {
        fail(warp->explain(trap));
        return Pause::busy;
      }
    }
    if (runs == runs_before) {
      report_deadlock();
      return Pause::busy;
    }
  }
  return spins == runs ? Pause::spinning : Pause::busy;
}

void Block::arrive(Warp& warp, unsigned barrier) {
  const Warp::Arrival arrival = std::exchange(warp.arrival, {});
  Barrier& state = barriers_[barrier];
  barriers_in_use_ |= 1U << barrier;
  state.expected_warps = arrival.threads / warp_size;
  ++state.arrived_warps;
  state.threads += static_cast<unsigned>(std::popcount(arrival.lanes));
  state.votes += static_cast<unsigned>(std::popcount(arrival.votes));
  if (arrival.waits) {
    state.waiting |= 1U << warp.index;
  } else {
    warp.release(arrival.lanes);
  }
  release_if_complete(barrier);
}

void Block::retire() {
  --live_warps_;
  for_each_lane(barriers_in_use_, [&](unsigned barrier) { release_if_complete(barrier); });
}

void Block::release_if_complete(unsigned barrier) {
  const Barrier state = barriers_[barrier];
  if (state.arrived_warps < (state.expected_warps != 0 ? state.expected_warps : live_warps_))
    return;
  barriers_[barrier] = {};
  barriers_in_use_ &= ~(1U << barrier);
  if (Observer* const observer = grid_.launch().observer) {
    observer->barrier_release(index_, barrier, state.waiting);
  }
  for_each_lane(state.waiting, [&](unsigned index) {
    Warp& warp = *warps_[index];
    for (const Path& path : warp.paths()) {
      deliver_reduction(warp, warp.visit(path), state.votes, state.threads);
    }
    warp.release(warp.live);
  });
}

void Block::count_threads(Census& census) {
  for (const auto& warp : warps_) {
    for (Path path : warp->paths()) {
      const std::string doing = path.wait == Path::Wait::barrier
                                    ? fmt::format("wait in barrier {}", path.barrier)
                                : path.wait == Path::Wait::collective ? "wait in a warp operation"
                                                                      : "run";
      // Those that wait are past their instruction, and the others before theirs.
      if (doing == "run") ++path.pc;
      warp->visit(path);
      census.add(doing + " at " + warp->place().to_string(),
                 static_cast<unsigned>(std::popcount(path.lanes)));
    }
  }
}

void Block::report_deadlock() {
  const auto first =
      std::ranges::find_if(warps_, [](const auto& warp) { return !warp->paths().empty(); });
  if (first == warps_.end()) return;
  Census census;
  count_threads(census);
  Warp& warp = **first;
  warp.visit(warp.paths().front());
  fail(warp.explain({FaultKind::deadlock, first_lane(warp.mask),
                     "deadlock: each thread of a block waits for others that will never come" +
                         census.to_string()}));
}

void Block::fail(Fault fault) {
  has_faulted_ = true;
  grid_.fail(std::move(fault), cluster.index());
}

}  // namespace cujit::sim
