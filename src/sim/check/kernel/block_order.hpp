#pragma once

// Happens-before within a launch. A block counts time, which each of its barriers, warp syncs and
// fences advances. Most order then comes down to two numbers, the times of the last barrier and the
// last warp sync; vector clocks are only for what flags and locks add.

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/check/kernel/thread_clock.hpp"
#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

/// One thread's access.
struct Stamp {
  enum Flag : std::uint8_t { reads = 1, writes = 2, is_strong = 4 };

  std::uint32_t block;
  std::uint16_t thread;
  std::uint8_t flags;  ///< 0 for no access.
  std::uint8_t size;
  std::uint32_t time;
  std::uint32_t location;

  [[nodiscard]] unsigned warp() const { return thread / warp_size; }
  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
};

/// What all the lanes of a warp follow.
struct Horizon {
  std::uint32_t barrier = 0;
  std::uint32_t warp_sync = 0;

  /// Whether `old` comes before `now`, which is by a lane of that warp.
  [[nodiscard]] bool orders(const Stamp& old, const Stamp& now) const {
    return old.block == now.block && (old.thread == now.thread || old.time < barrier ||
                                      (old.time < warp_sync && old.warp() == now.warp()));
  }
};

/// What threads have released through the words that they use as flags, locks and counters.
struct Flags {
  struct Flag {
    ThreadClock clock;
    std::uint64_t first_version = 0;  ///< Tells it from every other flag of the launch.
  };

  std::unordered_map<std::uint64_t, Flag> by_address;
  std::uint64_t version = 0;
};

class BlockOrder {
 public:
  /// `device_flags` are those of the whole launch.
  BlockOrder(std::uint32_t index, unsigned threads, Flags& device_flags)
      : index_{index}, device_flags_{device_flags}, warps_((threads + warp_size - 1) / warp_size) {}

  [[nodiscard]] std::uint32_t now() const { return now_; }
  [[nodiscard]] Horizon horizon(unsigned warp) const {
    return {barrier_time_, warps_[warp].sync_time};
  }
  /// Whether anything but the horizon puts `old` before `now`, which is by a thread of this block.
  [[nodiscard]] bool orders(const Stamp& old, const Stamp& now) const;

  void fence(unsigned warp, LaneMask lanes, Scope scope);
  /// A volatile or atomic access. Any such read acquires, but a write releases only what a fence,
  /// or its own ordering, has put before it.
  void synchronize_through(const Site& site, const Access& access);
  /// `lanes` have met in a warp operation.
  void meet(unsigned warp, LaneMask lanes, bool is_whole_warp, bool orders_memory);
  /// For a barrier that names its number of threads.
  void arrive(unsigned warp, unsigned barrier);
  /// Returns whether the barrier was of the whole block.
  bool release(unsigned barrier, std::uint32_t waiting_warps);

 private:
  /// Fences and flags come in two reaches: the block, and beyond.
  static constexpr unsigned reaches = 2;

  /// What a thread followed at its last fence.
  struct Fenced {
    ThreadClock known;
    std::uint32_t time = 0;
    Horizon horizon;
  };
  struct Lane {
    ThreadClock known;
    std::array<Fenced, reaches> fenced;
  };
  using Times = std::array<std::uint32_t, warp_size>;
  struct Warp {
    std::uint32_t sync_time = 0;
    std::uint32_t exchange_time = 0;  ///< Of its last shuffle or vote.
    std::array<LaneMask, reaches> newly_fenced{};
    std::unique_ptr<std::array<Lane, warp_size>> lanes;
    /// After syncs of part of the warp: the time up to which each lane follows each other.
    std::unique_ptr<std::array<Times, warp_size>> partial;
  };
  struct Arrivals {
    ThreadClock known;
    std::uint32_t warps = 0;
  };

  std::array<Lane, warp_size>& lanes_of(unsigned warp);
  void publish(Flags& flags, std::uint64_t address, unsigned thread, unsigned reach);
  void release_whole_block();

  std::uint32_t index_;
  Flags& device_flags_;
  std::vector<Warp> warps_;
  std::uint32_t now_ = 0;
  std::uint32_t barrier_time_ = 0;
  ThreadClock known_;
  /// A barrier hands on the fences before it: one thread's flag then releases the whole block.
  std::array<ThreadClock, reaches> fenced_;
  std::array<bool, reaches> newly_fenced_{};
  Flags flags_;
  std::unordered_map<unsigned, Arrivals> arrivals_;
};

}  // namespace cujit::sim::check
