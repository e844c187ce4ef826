#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/line_table.hpp"
#include "sim/check/regions.hpp"
#include "sim/check/trial/arena.hpp"

namespace cujit::sim::check {

/// One thread's part in what a launch on trial does to one allocation: the uses by the cluster that
/// it is running, and what it takes to undo those of all that it has run.
class Footprint final : History::Journal {
 public:
  /// `host` is where the allocation's bytes lie.
  Footprint(std::shared_ptr<Region> region, std::byte* host, const Work& work, Arena& arena)
      : region_{std::move(region)}, host_{host}, work_{work}, arena_{arena} {}

  /// Before the access. `is_early` if it may come before the end of the launch's primary.
  void add(Use use, std::uint64_t offset, std::uint64_t size, bool is_early);
  [[nodiscard]] bool is_empty() const { return lines_.empty(); }
  /// Whether the cluster has written any of a range within one line.
  [[nodiscard]] bool has_written(std::uint64_t offset, std::uint64_t size) const;

  /// Moves the cluster's uses to the allocation's history, and gives whether they conflict with
  /// another cluster's. Conflicts with other tasks are appended.
  bool merge(std::vector<History::Conflict>& conflicts);

  /// The trial stands.
  void keep() { region_->written.settle(marked_); }
  /// It does not. Each of these is called for every footprint before the next, and after `merge`.
  void restore_memory() const;
  void restore_shadows() const;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Entry {
    Use use;
    std::uint32_t next = none;  ///< In the same line.
    bool is_early = false;
  };
  struct Line {
    LineMask written = 0;
    std::uint64_t offset = 0;
    std::uint32_t first = none;
  };
  /// What a piece held before the launch. Most fresh ones repeat one word, and take no more room.
  struct Piece {
    const Piece* next;
    std::uint64_t offset;
    std::uint64_t period;
    const std::byte* bytes;
  };
  /// A dropped use; or with no tick, bytes that were marked as written.
  struct Change {
    Use use;
    const Change* next;
    std::uint64_t offset;
  };

  void dropped(const Use& use, std::uint64_t offset) override {
    changes_ = arena_.keep(Change{use, changes_, offset});
  }
  void save(std::uint64_t offset);

  std::shared_ptr<Region> region_;
  std::byte* host_;
  const Work& work_;
  Arena& arena_;
  LineTable<std::uint32_t> numbers_;  ///< Each is one more than the index in `lines_`.
  std::vector<Line> lines_;
  std::vector<Entry> entries_;
  std::vector<Use> merging_;
  std::uint64_t last_piece_ = UINT64_MAX;
  const Piece* pieces_ = nullptr;
  const Change* changes_ = nullptr;
  std::uint64_t marked_ = 0;
};

}  // namespace cujit::sim::check
