#pragma once

// Happens-before within a launch. A cluster counts time, which each of its barriers, warp syncs and
// fences advances. Most order then comes down to two numbers, the times of the last barrier of all
// its threads and of the last warp sync. Other barriers join a time for each warp, and tries are
// only for what single threads, flags and locks add.

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/check/race/stamp.hpp"
#include "sim/check/race/thread_clock.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {

/// What threads have released through the words that they use as flags, locks and counters.
struct Flags {
  struct Flag {
    ThreadClock clock;
    std::uint64_t first_version = 0;  ///< Tells it from every other flag of the launch.
  };

  std::unordered_map<std::uint64_t, Flag> by_address;
  std::uint64_t version = 0;
};

/// Some lanes of one of a cluster's warps.
struct Group {
  unsigned warp = 0;
  LaneMask lanes = 0;
  bool is_whole = false;  ///< Whether they are all that have not exited.
};

/// Tells a word from every other that a cluster can reach. `owner` is the rank for shared memory.
inline std::uint64_t word_key(Space space, unsigned owner, std::uint64_t address) {
  // The parts of a word may be written one way and read another.
  address &= ~std::uint64_t{3};
  return space == Space::shared ? shared_window + (std::uint64_t{owner} << 32U) + address : address;
}

class ClusterOrder {
 public:
  /// What some threads follow.
  struct Clock {
    std::vector<Seen> warps;  ///< Empty, or one for each warp and agent.
    ThreadClock rest;
  };
  /// A barrier of some of the threads.
  struct Phases {
    Clock arrived;
    Clock completed;
    unsigned agent = 0;  ///< The warp that stands for the asynchronous work that signals it, or 0.
  };
  /// Fences and flags reach the block, the cluster, or beyond.
  static constexpr unsigned reaches = 3;

  /// `device_flags` are those of the whole launch.
  ClusterOrder(std::uint32_t index, const ClusterShape& shape, Flags& device_flags)
      : index_{index}, shape_{shape}, device_flags_{device_flags}, warps_(shape.warps()) {}

  [[nodiscard]] std::uint32_t now() const { return now_; }
  void tick() { ++now_; }
  [[nodiscard]] Horizon horizon(unsigned warp, LaneMask lanes) const {
    const Warp& state = warps_[warp];
    const Clock* known = &state.known;
    if ((state.knowing & lanes) != 0 && std::has_single_bit(lanes)) {
      const Clock& own = (*state.lanes)[first_lane(lanes)].known;
      if (!own.warps.empty()) known = &own;
    }
    return {barrier_time_, state.sync_time, known->warps.empty() ? nullptr : known->warps.data()};
  }
  /// Whether anything but the horizon puts `old` before `now`, which is by a thread of this
  /// cluster.
  [[nodiscard]] bool orders(const Stamp& old, const Stamp& now) const;

  /// The lanes have met in a warp operation.
  void meet(Group group, bool orders_memory);
  /// For a barrier that names its number of threads.
  void arrive(unsigned warp, unsigned barrier);
  /// Returns whether the barrier was of the whole cluster.
  bool release(unsigned rank, unsigned barrier, std::uint32_t waiting_warps);

  void arrive(Phases& barrier, Group group) { add_known(barrier.arrived, group); }
  /// Hands on only what a fence has put before it.
  void arrive_relaxed(Phases& barrier, Group group);
  void complete(Phases& barrier) const { barrier.completed = barrier.arrived; }
  void wait(const Phases& barrier, Group group);
  /// The warp under whose name to make accesses that end with the current phase, before `signal`.
  unsigned agent_of(Phases& barrier);
  void signal(Phases& barrier);

  [[nodiscard]] unsigned reach_of(Scope scope) const {
    if (scope == Scope::cluster) return shape_.blocks > 1 ? 1 : 0;
    return scope == Scope::block ? 0 : 2;
  }
  void fence(unsigned warp, LaneMask lanes, unsigned reach);
  /// A volatile or atomic access. Any such read acquires, but a write releases only what a fence,
  /// or its own ordering, has put before it.
  void synchronize_through(Group group, const Access& access, unsigned owner);

 private:
  /// What a thread followed at its last fence.
  struct Fenced {
    ThreadClock known;
    std::uint32_t time = 0;
    std::uint32_t barrier = 0;
    std::uint32_t warp_sync = 0;
  };
  struct Lane {
    Clock known;
    std::array<Fenced, reaches> fenced;
  };
  using Times = std::array<std::uint32_t, warp_size>;
  using FencedLanes = std::array<LaneMask, reaches>;
  struct Warp {
    std::uint32_t sync_time = 0;
    std::uint32_t exchange_time = 0;  ///< Of its last shuffle or vote.
    FencedLanes newly_fenced{};
    LaneMask knowing = 0;  ///< The lanes that may follow more than `known`.
    Clock known;
    std::unique_ptr<std::array<Lane, warp_size>> lanes;
    /// After syncs of part of the warp: the time up to which each lane follows each other.
    std::unique_ptr<std::array<Times, warp_size>> partial;
  };
  struct Arrivals {
    Clock known;
    FencedLanes fenced{};
  };

  [[nodiscard]] unsigned most_agents() const { return 32 * (shape_.blocks + 1); }
  std::array<Lane, warp_size>& lanes_of(unsigned warp);
  Seen& entry(Clock& clock, unsigned warp) const;
  void join(Clock& clock, const Clock& other) const;
  /// Adds all that the lanes have done and follow.
  void add_known(Clock& clock, Group group);
  void add_partial_syncs(ThreadClock& clock, unsigned warp, unsigned lane) const;
  void add_fenced(ThreadClock& clock, unsigned thread, unsigned reach) const;
  [[nodiscard]] ThreadClock as_trie(const Clock& clock) const;
  [[nodiscard]] const Fenced* last_fence(unsigned thread, unsigned reach) const;
  void publish(std::uint64_t key, unsigned thread, unsigned reach);
  Flags& flags_of(unsigned reach) { return reach < flags_.size() ? flags_[reach] : device_flags_; }
  void release_all();

  std::uint32_t index_;
  const ClusterShape& shape_;
  Flags& device_flags_;
  std::vector<Warp> warps_;
  unsigned agents_ = 0;
  std::uint32_t now_ = 0;
  std::uint32_t barrier_time_ = 0;
  ThreadClock known_;
  /// A barrier hands on the fences before it: one thread's flag then releases them all.
  std::array<Fenced, reaches> fenced_;
  std::array<bool, reaches> newly_fenced_{};
  bool has_fenced_ = false;
  std::array<Flags, reaches - 1> flags_;
  std::unordered_map<unsigned, Arrivals> arrivals_;
};

}  // namespace cujit::sim::check
