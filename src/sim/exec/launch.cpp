#include "sim/exec/launch.hpp"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <memory>
#include <new>
#include <thread>
#include <vector>

#include "sim/exec/probes.hpp"
#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/trial.hpp"

namespace cujit::sim {
namespace {

/// Rounds in which all of a worker's blocks spin, before it decides that they wait for a block
/// that has not started. With other workers about, it first lets them do their part.
constexpr unsigned patience_alone = 16;
constexpr unsigned patience_in_company = 256;
/// The same for blocks that look busy, since not every wait can be recognised.
constexpr unsigned patience_when_busy = 4096;
/// A worker that waits gives up its core now and then, since it may be keeping another from it.
constexpr unsigned idle_turns_per_nap = 2048;

/// Rounds after which a launch counts as stalled, if its blocks spin and if they look busy.
constexpr unsigned idle_rounds_of_a_stall = 64;
constexpr unsigned busy_rounds_of_a_stall = 512;
/// A trial ends at the usual waits on other work, so it can give a long block more time.
constexpr unsigned busy_rounds_of_a_trial = 16384;

/// The host's rounding and flushing modes are the caller's business, and not the kernel's.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

Fault fault_without_place(FaultKind kind, std::string message) {
  Fault fault;
  fault.kind = kind;
  fault.message = std::move(message);
  return fault;
}

std::uint64_t clusters_of(const Launch& launch) {
  return launch.grid.volume() / launch.cluster.volume();
}

/// One thread's part in a launch. It runs one block at a time, in order, and takes on more only
/// while those that it has are waiting: so a grid that waits on itself is resident as a whole, as
/// on hardware, and any other needs memory for one block a worker. In a launch with clusters, a
/// whole cluster stands for a block.
class Worker {
 public:
  Worker(Grid& grid, unsigned workers, std::atomic<std::uint64_t>& taken)
      : grid_{grid},
        taken_{taken},
        launch_{grid.launch()},
        workers_{workers},
        blocks_{clusters_of(launch_)} {
    constexpr std::uint64_t warps_per_sm = 64;
    constexpr std::uint64_t shared_bytes_per_sm = 228 * 1024;
    const auto blocks_per_sm =
        std::clamp<std::uint64_t>(shared_bytes_per_sm / grid.shared_bytes(), 1, 32);
    const std::uint64_t warps = align_up(launch_.block.volume(), warp_size) / warp_size;
    most_resident_ = launch_.cooperative
                         ? blocks_
                         : launch_.sm_count * std::min(blocks_per_sm, warps_per_sm / warps) /
                               launch_.cluster.volume();
    // Runs of neighbouring blocks keep workers off the counter and off each other's cache lines.
    if (blocks_ > most_resident_) batch_ = std::clamp<std::uint64_t>(blocks_ / workers / 64, 1, 64);
  }

  void run() {
    while ((!resident_.empty() || admit()) && !must_stop(*resident_.front())) {
      if (is_cancelled()) {
        grid_.fail(fault_without_place(FaultKind::cancelled, "the launch was cancelled"));
        break;
      }
      run_round();
    }
    if (is_cancelled()) {
      for (const auto& cluster : resident_) {
        for (const auto& block : cluster->blocks()) grid_.abandon(*block);
      }
    }
    grid_.thread_instructions += thread_instructions_;
  }

 private:
  [[nodiscard]] bool is_cancelled() const {
    return launch_.cancel != nullptr && launch_.cancel->load(std::memory_order_relaxed);
  }

  /// A check reports the first block that faults, whichever worker gets to a fault first.
  [[nodiscard]] bool must_stop(const Cluster& cluster) const {
    return grid_.has_failed() && (launch_.bounds == nullptr || is_stalled() ||
                                  cluster.index() >= grid_.first_failed_block);
  }

  [[nodiscard]] bool is_stalled() const {
    return idle_rounds_ >= idle_rounds_of_a_stall || rounds_ >= busy_rounds_of_a_stall;
  }

  bool admit() {
    if (next_ == end_) {
      next_ = std::min(taken_.fetch_add(batch_, std::memory_order_relaxed), blocks_);
      end_ = std::min(next_ + batch_, blocks_);
      if (next_ == end_) return false;
    }
    if (!resident_.empty()) ++grid_.resident_blocks;
    if (spare_.empty()) spare_.push_back(std::make_unique<Cluster>(grid_, ranges_));
    resident_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    // What a block reads of the clock must not depend on which thread runs it.
    if (launch_.is_on_trial) grid_.restart_count_of_time();
    resident_.back()->start(next_++);
    return true;
  }

  void admit_more(std::uint64_t count) {
    while (count-- > 0 && grid_.resident_blocks < most_resident_ && admit()) {
    }
  }

  void run_round() {
    bool is_idle = true;
    std::size_t kept = 0;
    for (std::unique_ptr<Cluster>& block : resident_) {
      if (!must_stop(*block)) is_idle &= block->run(thread_instructions_) == Pause::spinning;
      if (!block->has_finished()) {
        std::swap(resident_[kept++], block);
        continue;
      }
      spare_.push_back(std::move(block));
      rounds_ = 0;
    }
    // Each worker's first block goes uncounted, which keeps the usual case off the counter.
    const std::size_t extra = resident_.size() - std::max<std::size_t>(kept, 1);
    if (extra != 0) grid_.resident_blocks -= extra;
    resident_.resize(kept);

    idle_rounds_ = is_idle ? idle_rounds_ + 1 : 0;
    ++rounds_;
    if (launch_.is_on_trial) {
      if (idle_rounds_ >= idle_rounds_of_a_stall || rounds_ >= busy_rounds_of_a_trial ||
          launch_.trial->is_void)
        throw Mistrial{};
      return;
    }
    if (rounds_ % patience_when_busy == 0) admit_more(kept);
    if (launch_.is_stalled != nullptr && is_stalled()) *launch_.is_stalled = true;
    if (is_idle) wait_for_others();
  }

  void wait_for_others() {
    const std::uint64_t share = align_up(blocks_, workers_) / workers_;
    if (launch_.cooperative && resident_.size() < share) admit_more(share - resident_.size());
    if (idle_rounds_ % (workers_ == 1 ? patience_alone : patience_in_company) == 0) {
      admit_more(resident_.size());
    }
    idle_turns_ += resident_.size();
    if (idle_turns_ >= idle_turns_per_nap) {
      idle_turns_ = 0;
      std::this_thread::sleep_for(std::chrono::microseconds{20});
    }
  }

  Grid& grid_;
  std::atomic<std::uint64_t>& taken_;
  const Launch& launch_;
  unsigned workers_;
  std::uint64_t blocks_;
  std::uint64_t most_resident_ = 0;
  std::uint64_t batch_ = 1;
  std::uint64_t next_ = 0;  // The blocks [next_, end_) are this worker's, and not started.
  std::uint64_t end_ = 0;
  std::uint64_t rounds_ = 0;  // Since a block finished.
  std::uint64_t idle_rounds_ = 0;
  std::uint64_t idle_turns_ = 0;
  std::uint64_t thread_instructions_ = 0;
  RangeCache ranges_{};
  std::vector<std::unique_ptr<Cluster>> resident_;
  std::vector<std::unique_ptr<Cluster>> spare_;
};

}  // namespace

LaunchResult run_kernel(const LoadedImage& image, const KernelInfo& kernel, const Launch& launch,
                        DeviceServices& device, WorkerPool& pool) {
  if (launch.grid.volume() == 0 || launch.block.volume() == 0) return {};
  Grid grid{image, kernel, launch, device};
  if (launch.block.volume() > warp_size * warp_size) {
    grid.fail(fault_without_place(FaultKind::unsupported, "a block has more than 1024 threads"));
    return {grid.take_fault()};
  }

  auto workers =
      static_cast<unsigned>(std::min<std::uint64_t>(pool.threads(), clusters_of(launch)));
  if (launch.trial != nullptr) {
    auto result =
        try_kernel(grid, pool, workers, [&](Grid& own, std::atomic<std::uint64_t>& taken) {
          const DefaultFloatingPoint environment;
          Worker{own, workers, taken}.run();
        });
    if (result) return std::move(*result);
    if (launch.counts != nullptr) launch.counts->start_over();
  }
  if (launch.observer != nullptr) workers = 1;
  if (launch.observer != nullptr) launch.observer->launch_begin(grid);
  pool.run(workers - 1, [&] {
    const DefaultFloatingPoint environment;
    try {
      Worker{grid, workers, grid.next_block}.run();
    } catch (const std::bad_alloc&) {
      grid.fail(fault_without_place(FaultKind::out_of_memory,
                                    "the host has no memory left for the kernel's threads"));
    }
  });
  if (launch.observer != nullptr) launch.observer->launch_end();
  return {grid.take_fault(), grid.thread_instructions, grid.take_census()};
}

}  // namespace cujit::sim
