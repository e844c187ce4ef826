#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/exec/async/copy_queues.hpp"
#include "sim/exec/run/native_runner.hpp"
#include "sim/exec/run/warp.hpp"
#include "sim/exec/run/warpgroup.hpp"

namespace cujit::sim {

class Cluster;

inline constexpr unsigned barrier_count = 16;

/// The warps, shared memory and barriers of one block. A worker reuses it for block after block.
class Block {
 public:
  Block(Grid& grid, Cluster& cluster, unsigned rank, RangeCache& ranges);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(std::uint64_t index);
  /// Runs until it has finished or a warp has had its turn, and adds the thread-instructions to
  /// `count`. A fault or a deadlock goes to the grid.
  Pause run(std::uint64_t& count);
  [[nodiscard]] bool has_finished() const { return live_warps_ == 0; }
  [[nodiscard]] bool has_faulted() const { return has_faulted_; }

  [[nodiscard]] std::uint64_t index() const { return index_; }
  [[nodiscard]] const Dim3& position() const { return position_; }
  /// The shared address of `shared()`.
  [[nodiscard]] std::uint32_t shared_origin() const { return rank << shared_offset_bits; }
  [[nodiscard]] std::byte* shared() { return reinterpret_cast<std::byte*>(shared_.data()); }
  [[nodiscard]] std::uint64_t shared_size() const { return shared_.size() * sizeof(CacheLine); }
  [[nodiscard]] std::span<const std::unique_ptr<Warp>> warps() const { return warps_; }
  [[nodiscard]] Warpgroup& warpgroup(unsigned number) {
    if (warpgroups_.empty()) warpgroups_.resize((warps_.size() + 3) / warps_in_group);
    return warpgroups_[number];
  }

  /// Null if the launch is only interpreted.
  [[nodiscard]] NativeRunner* native() { return native_.get(); }

  /// Adds its live threads. It cannot run on afterwards.
  void count_threads(Census& census);

  /// All of `warp`'s live lanes have reached a barrier.
  void arrive(Warp& warp, unsigned barrier);
  /// All of a warp's lanes have exited.
  void retire();

  Cluster& cluster;
  const unsigned rank;
  CopyQueues copies;

 private:
  struct Barrier {
    unsigned expected_warps = 0;  ///< 0 for all that are live.
    unsigned arrived_warps = 0;
    std::uint32_t waiting = 0;  ///< A bit a warp.
    unsigned threads = 0;
    unsigned votes = 0;
  };

  void release_if_complete(unsigned barrier);
  void report_deadlock();
  void fail(Fault fault);

  Grid& grid_;
  std::vector<std::unique_ptr<Warp>> warps_;
  std::vector<Warp*> turns_;
  std::vector<CacheLine> shared_;
  std::vector<Warpgroup> warpgroups_;  // Empty until one is used.
  std::array<Barrier, barrier_count> barriers_{};
  std::uint32_t barriers_in_use_ = 0;
  std::size_t live_warps_ = 0;
  bool has_faulted_ = false;
  std::uint64_t index_ = 0;
  Dim3 position_;
  std::unique_ptr<NativeRunner> native_;
  bool starts_natively_ = false;
};

}  // namespace cujit::sim
