#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/exec/async/mbarrier_object.hpp"
#include "sim/exec/run/block.hpp"

namespace cujit::sim {

/// Blocks that run together, on one host thread: one, unless the launch has clusters. A worker
/// reuses it for cluster after cluster.
class Cluster {
 public:
  Cluster(Grid& grid, RangeCache& ranges);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// `number` counts clusters, x fastest.
  void start(std::uint64_t number);
  /// Gives each block a turn, as `Block::run` does.
  Pause run(std::uint64_t& count);
  [[nodiscard]] bool has_finished() const { return live_blocks_ == 0; }

  /// The index of its first block, which orders clusters as their numbers do.
  [[nodiscard]] std::uint64_t index() const { return blocks_.front()->index(); }
  /// By rank.
  [[nodiscard]] const std::vector<std::unique_ptr<Block>>& blocks() const { return blocks_; }
  /// The block whose memory a shared address is in, or null.
  [[nodiscard]] Block* owner_of(std::uint32_t address) const {
    const std::uint32_t rank = address >> shared_offset_bits;
    return rank < blocks_.size() ? blocks_[rank].get() : nullptr;
  }

  /// `barrier.cluster.arrive` by the executing lanes.
  void arrive(const Warp& warp);
  /// Those of the executing lanes whose `barrier.cluster.wait` is over.
  LaneMask pass(const Warp& warp);

  /// Something has happened that a thread may be waiting for.
  void note_event() { has_had_event_ = true; }
  /// The executing `lanes` have found a phase incomplete. `barrier` has no block if it is the
  /// cluster's. Gives how often in a row this warp has.
  unsigned note_failed_wait(const Warp& warp, LaneMask lanes, Mbarrier barrier);
  void note_passed_wait(const Warp& warp) { of(warp).failures = 0; }

  Observer* const observer;

 private:
  struct OfWarp {
    LaneMask arrived = 0;   ///< In the current phase of the cluster's barrier.
    LaneMask released = 0;  ///< From an earlier one, and yet to wait.
    LaneMask failed = 0;    ///< In a wait, since the watch for a deadlock began.
    unsigned failures = 0;
    Mbarrier awaited;
    Site wait;
  };

  OfWarp& of(const Warp& warp) { return warps_[warp.block.rank * warps_per_block_ + warp.index]; }
  template <class Visit>
  void for_each_warp(const Visit& visit);
  void release_if_complete();
  Pause run_round(std::uint64_t& count);
  bool land_one();
  void begin_watch();
  bool waits_only_for_itself();
  bool watch_is_over();
  void report_endless_waits();

  Grid& grid_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t warps_per_block_ = 0;
  std::vector<OfWarp> warps_;
  std::size_t live_blocks_ = 0;
  bool may_release_ = false;
  bool has_had_event_ = false;
  bool has_waited_ = false;         // Whether `warps_` holds anything.
  std::uint64_t quiet_rounds_ = 0;  // With no event.
  std::uint64_t idle_rounds_ = 0;   // In which every thread also spun or was blocked.
  std::uint64_t failures_ = 0;      // In this watch.
  unsigned watches_ = 0;
  std::chrono::steady_clock::time_point watch_start_;
};

}  // namespace cujit::sim
