#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <atomic>
#include <span>
#include <thread>
#include "sim/check/work.hpp"

namespace cujit::sim::check {

/// Shadow memory is kept by lines, each of which a warp can access at once.
inline constexpr std::uint64_t line_bytes = 128;

/// A bit for each byte of a line.
__extension__ using LineMask = unsigned __int128;

/// What one place of one task does to memory.
struct Use {
  enum Flag : std::uint8_t { writes = 1, is_strong = 2, is_signal = 4 };

  LineMask bytes = 0;
  std::uint32_t tick = 0;
  std::uint32_t chain : 24 = 0;
  /// `is_strong`: volatile or atomic. `is_signal`: a copy small enough to set a flag.
  std::uint32_t flags : 8 = 0;
  std::uint32_t origin = 0;  ///< For `Regions::origin`.
  std::uint32_t stream = 0;

  [[nodiscard]] Moment moment() const { return {chain, tick}; }
};

/// The bytes of a range that lie in the line where it starts.
inline LineMask bytes_in_line(std::uint64_t offset, std::uint64_t size) {
  const std::uint64_t first = offset % line_bytes;
  return ~LineMask{0} >> (line_bytes - std::min(size, line_bytes - first)) << first;
}

class SpinLock {
 public:
  void lock() {
    constexpr unsigned spins_per_yield = 4096;
    for (unsigned spins = 0; is_held_.exchange(true, std::memory_order_acquire);) {
      while (is_held_.load(std::memory_order_relaxed)) {
        if (++spins % spins_per_yield == 0) std::this_thread::yield();
      }
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

/// The uses of an allocation that later work may still conflict with, exact to the byte. What a
/// task leaves in it does not depend on the order in which its uses are added.
class History {
 public:
  static constexpr std::uint64_t page_bytes = 256 * line_bytes;
  static constexpr std::uint64_t piece_bytes = page_bytes / 8;

  struct Conflict {
    Use earlier;
    std::uint64_t offset = 0;
  };

  explicit History(std::uint64_t size) : size_{size} {}

  /// Adds a use of a range by work that follows `clock`, and appends the first conflict with each
  /// earlier place to `conflicts`.
  void add(Use use, std::uint64_t offset, std::uint64_t size, const WorkClock& clock,
           std::vector<Conflict>& conflicts);

  // For a launch on trial, whose threads share the history. Each `offset` is that of a line.
  /// Hears of the parts of earlier tasks' uses that are dropped.
  class Journal {
   public:
    virtual void dropped(const Use& use, std::uint64_t offset) = 0;

   protected:
    ~Journal() = default;
  };
  void prepare();
  /// Guards a page for the three calls that follow.
  SpinLock& lock_of(std::uint64_t offset) { return slots_[offset / page_bytes].lock; }
  /// True for a task's first call about a piece.
  bool is_new_piece(std::uint32_t tick, std::uint64_t offset);
  /// Whether any of a task's `uses` conflicts with those that it has added before.
  bool conflicts_with_own(std::span<const Use> uses, std::uint64_t offset);
  void add_in_line(const Use& use, std::uint64_t offset, const WorkClock& clock,
                   std::vector<Conflict>& conflicts, Journal& journal);
  [[nodiscard]] LineMask written_by(std::uint32_t tick, std::uint64_t offset);
  void forget(std::uint32_t tick);
  /// Undoes a drop.
  void restore(const Use& use, std::uint64_t offset);

 private:
  struct Line {
    std::array<Use, 2> uses{};
    std::unique_ptr<std::vector<Use>> more;

    template <class Visit>
    void for_each(const Visit& visit) {
      for (Use& use : uses) visit(use);
      if (more) std::ranges::for_each(*more, visit);
    }
    /// Into `home`, if that is not null.
    void put(Use use, Use* home);
  };
  struct Page {
    Line whole;  ///< Stands for every line, while all uses were of the whole page.
    std::vector<Line> lines;
  };

  struct Slot {
    std::unique_ptr<Page> page;
    std::uint32_t tick = 0;  ///< Of the last task on trial to use it.
    std::uint8_t pieces = 0;
    SpinLock lock;
  };

  static void add_to(Line& line, Use use, std::uint64_t offset, const WorkClock& clock,
                     std::vector<Conflict>& conflicts, Journal* journal);
  Slot& slot_for(std::uint32_t tick, std::uint64_t offset);
  Line& line_at(std::uint64_t offset);

  std::uint64_t size_;
  std::vector<Slot> slots_;
};

}  // namespace cujit::sim::check
