#include "sim/check/race/race_shadow.hpp"

#include <algorithm>
#include <bit>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

/// Room for the reads of a tile between two barriers, of a cluster, and of a launch.
constexpr std::uint64_t shared_log_bytes = 512 << 10;
constexpr std::uint64_t cluster_log_bytes = 8 << 20;
constexpr std::uint64_t most_log_bytes = 64 << 20;

/// Atomics that reach the whole device need no judge.
bool can_conflict(const Stamp& old, const Stamp& now) {
  constexpr unsigned doubts =
      Stamp::is_volatile | Stamp::in_block | Stamp::in_cluster | Stamp::listens;
  const unsigned either = old.flags | now.flags;
  return old.flags != 0 && (either & Stamp::writes) != 0 &&
         ((old.flags & now.flags & Stamp::is_strong) == 0 || (either & doubts) != 0);
}

/// How much it would lose to forget `old`, once `kept` is recorded by the thread of `now`.
unsigned worth(const Stamp& old, const Stamp& kept, const Stamp& now, Horizon horizon) {
  if (old.flags == 0) return 0;
  const bool is_covered = (old.flags & ~kept.flags & Stamp::writes) == 0 &&
                          (kept.flags & ~old.flags & Stamp::is_strong) == 0;
  if (is_covered && !old.is_narrow() && horizon.orders(old, now)) return 0;
  const unsigned distance = old.cluster != now.cluster ? 3 : old.warp() != now.warp() ? 2 : 1;
  return distance + (old.has(Stamp::is_strong) && !old.is_narrow() ? 0 : 3);
}

}  // namespace

RaceShadow::RaceShadow(std::uint64_t base, std::uint64_t size, Kind kind)
    : base_{base / line_bytes * line_bytes},
      size_{base + size - base_},
      log_bytes_{kind == Kind::shared   ? shared_log_bytes
                 : kind == Kind::global ? std::min(size_, most_log_bytes)
                                        : cluster_log_bytes},
      is_sparse_{kind == Kind::global_of_cluster} {
  clear();
}

void RaceShadow::clear() {
  ++generation_;
  is_logging_ = size_ <= UINT32_MAX;
  has_writes_ = false;
  log_.clear();
  offsets_.clear();
  sparse_lines_.clear();
  chunks_used_ = spare_count_ = 0;
}

inline void RaceShadow::keep(Cell& cell, const Stamp& kept, const Stamp& now, Horizon horizon) {
  auto& [recent, distant] = cell.others;
  const unsigned loss = worth(recent, kept, now, horizon);
  if (loss != 0 && loss >= worth(distant, kept, now, horizon)) distant = recent;
  recent = kept;
}

inline void RaceShadow::record(Cell& cell, const Stamp& now, Horizon horizon) {
  if (!now.has(Stamp::writes)) return keep(cell, now, now, horizon);
  if (now.has(Stamp::is_strong)) {
    // Any strong read that is left has then seen the last write.
    for (Stamp& other : cell.others) {
      if (other.has(Stamp::is_strong) && !other.is_narrow()) other.flags = 0;
    }
    if (cell.write.flags == Stamp::writes || (cell.write.is_narrow() && !now.is_narrow()))
      keep(cell, cell.write, now, horizon);
  } else {
    cell.others[0].flags = cell.others[1].flags = 0;
  }
  cell.write = now;
}

[[gnu::noinline]] void RaceShadow::check(const Cell& cell, const Stamp& now, Horizon horizon,
                                         std::uint64_t address, RaceJudge& judge) {
  const auto is_unordered = [&](const Stamp& old) {
    return !horizon.orders(old, now) && judge.are_unordered(old, now);
  };
  const auto races = [&](const Stamp& old) {
    return can_conflict(old, now) && is_unordered(old) &&
           ((old.flags & now.flags & Stamp::is_strong) == 0 ||
            judge.do_strong_race(old, now, address));
  };
  const auto has_seen_write = [&](const Stamp& other) {
    return other.has(Stamp::is_strong) && !other.is_narrow() && cell.write.has(Stamp::is_strong) &&
           !is_unordered(other);
  };
  if (races(cell.write) && std::ranges::none_of(cell.others, has_seen_write)) {
    const bool both_store = ((cell.write.flags | now.flags) & Stamp::reads) == 0;
    // The reads since then got this same value.
    if (both_store && judge.is_harmless(cell.write, now)) return;
    judge.race(cell.write, now, address);
  }
  for (const Stamp& other : cell.others) {
    if (races(other)) judge.race(other, now, address);
  }
}

inline bool RaceShadow::is_doubtful(const Cell& cell, const Stamp& now, Horizon horizon) {
  const auto is_one = [&](const Stamp& old) {
    return can_conflict(old, now) && !horizon.orders(old, now);
  };
  return is_one(cell.write) || is_one(cell.others[0]) || is_one(cell.others[1]);
}

inline RaceShadow::Line& RaceShadow::line_at(std::uint64_t offset) {
  if (is_sparse_) return sparse_lines_[offset / line_bytes];
  Line& line = lines_[offset / line_bytes];
  if (line.generation != generation_) line = {{}, nullptr, generation_, false, 0, 0};
  return line;
}

RaceShadow::Cell* RaceShadow::take_cells(std::size_t count) {
  if (spare_count_ < count) {
    constexpr std::size_t most_doublings = 9;
    spare_count_ = std::size_t{512} << std::min(chunks_used_, most_doublings);
    if (chunks_used_ == chunks_.size()) {
      chunks_.emplace_back(spare_count_);
      if (chunks_used_ >= most_doublings) chunks_.back().prefer_huge_pages();
    }
    spare_ = &chunks_[chunks_used_++][0];
  }
  spare_count_ -= count;
  return std::exchange(spare_, spare_ + count);
}

void RaceShadow::split(Line& line, unsigned cell_shift) {
  for (const Stamp& stamp : {line.whole.write, line.whole.others[0], line.whole.others[1]}) {
    if (line.is_split || stamp.flags == 0) continue;
    cell_shift = std::min(cell_shift, static_cast<unsigned>(std::countr_zero(stamp.size)));
  }
  const std::size_t count = line_bytes >> cell_shift;
  Cell* const cells = count <= line.room ? line.cells : take_cells(count);
  line.room = std::max(line.room, static_cast<std::uint8_t>(count));
  if (line.is_split) {
    for (std::size_t i = count; i-- > 0;) cells[i] = line.cells[i << cell_shift >> line.cell_shift];
  } else {
    std::fill_n(cells, count, line.whole);
    const auto spread = [&](auto stamp_of) {
      const Stamp& whole = stamp_of(line.whole);
      for (std::size_t i = 0; whole.flags != 0 && i < count; ++i) {
        stamp_of(cells[i]).thread = static_cast<std::uint16_t>(
            whole.thread + (i << cell_shift >> std::countr_zero(whole.size)));
      }
    };
    spread([](Cell& cell) -> Stamp& { return cell.write; });
    spread([](Cell& cell) -> Stamp& { return cell.others[0]; });
    spread([](Cell& cell) -> Stamp& { return cell.others[1]; });
  }
  line.cells = cells;
  line.is_split = true;
  line.cell_shift = static_cast<std::uint8_t>(cell_shift);
}

/// False if that takes a look at each lane.
inline bool RaceShadow::try_whole_line(const Touch& touch, std::uint64_t offset, unsigned lane) {
  Line& line = line_at(offset);
  if (line.is_split) return false;
  Stamp now = touch.stamp;
  now.thread = static_cast<std::uint16_t>(now.thread + lane);
  const auto is_clear = [&](const Stamp& old) {
    if (old.size == now.size) return !can_conflict(old, now) || touch.horizon.orders(old, now);
    return old.flags == 0 || touch.horizon.orders_warp(old, now);
  };
  Cell& cell = line.whole;
  if (!is_clear(cell.write) || !is_clear(cell.others[0]) || !is_clear(cell.others[1])) return false;
  record(cell, now, touch.horizon);
  return true;
}

template <class Offset>
void RaceShadow::apply(const Touch& touch, const Offset& offset_of, RaceJudge* judge) {
  if (!lines_ && !is_sparse_) lines_ = ZeroedArray<Line>{size_ / line_bytes + 1};
  const Horizon horizon = touch.horizon;
  const unsigned size = touch.stamp.size;
  const auto shift = static_cast<unsigned>(std::countr_zero(size));
  LaneMask lanes = touch.lanes;
  if (touch.is_row && size >= 4 && offset_of(0) % line_bytes == 0) {
    const unsigned lanes_per_line = line_bytes >> shift;
    for (unsigned lane = 0; lane < warp_size; lane += lanes_per_line) {
      if (try_whole_line(touch, offset_of(lane), lane))
        lanes &= ~(all_lanes >> (warp_size - lanes_per_line) << lane);
    }
  }
  const Stamp first = touch.stamp;
  for_each_lane(lanes, [&](unsigned lane) {
    Stamp now = first;
    now.thread = static_cast<std::uint16_t>(first.thread + lane);
    const std::uint64_t offset = offset_of(lane);
    Line& line = line_at(offset);
    if (!line.is_split || line.cell_shift > shift) split(line, shift);
    Cell* cell = line.cells + (offset % line_bytes >> line.cell_shift);
    for (const Cell* const end = cell + (size >> line.cell_shift); cell != end; ++cell) {
      if (judge != nullptr && is_doubtful(*cell, now, horizon))
        check(*cell, Stamp{now}, horizon, base_ + offset, *judge);
      record(*cell, now, horizon);
    }
  });
}

inline bool RaceShadow::try_log(const Touch& touch, const std::uint64_t* addresses) {
  const std::size_t bytes = log_.size() * sizeof(Logged) + offsets_.size() * sizeof offsets_[0];
  if (bytes > log_bytes_) return false;
  log_.push_back({touch, touch.is_row ? addresses[0] - base_ : offsets_.size()});
  log_.back().touch.horizon.seen = nullptr;  // That goes on changing.
  if (touch.is_row) return true;
  std::array<std::uint32_t, warp_size> offsets;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    offsets[lane] = static_cast<std::uint32_t>(addresses[lane] - base_);
  offsets_.push_back(offsets);
  return true;
}

void RaceShadow::replay_log() {
  is_logging_ = false;
  for (const Logged& read : log_) {
    const auto offset_of = [&](unsigned lane) -> std::uint64_t {
      return read.touch.is_row ? read.first + lane * read.touch.stamp.size
                               : offsets_[read.first][lane];
    };
    apply(read.touch, offset_of, nullptr);
  }
  log_.clear();
  offsets_.clear();
  // Other logs come back at the next barrier or cluster; a launch's is done with.
  if (size_ < log_bytes_ || is_sparse_) return;
  log_.shrink_to_fit();
  offsets_.shrink_to_fit();
}

CUJIT_ALSO_WIDE void RaceShadow::add(const Touch& touch, const std::uint64_t* addresses,
                                     RaceJudge& judge) {
  has_writes_ |= touch.stamp.has(Stamp::writes);
  if (is_logging_) {
    if (!has_writes_ && try_log(touch, addresses)) return;
    replay_log();
  }
  apply(
      touch, [addresses, base = base_](unsigned lane) { return addresses[lane] - base; },
      has_writes_ ? &judge : nullptr);
}

void RaceShadow::add_range(const Stamp& now, Horizon horizon, std::uint64_t address,
                           std::uint64_t bytes, RaceJudge* judge) {
  const bool overwrites = now.flags == Stamp::writes;
  has_writes_ |= now.has(Stamp::writes);
  if (judge != nullptr && !has_writes_) return;
  if (is_logging_ && has_writes_) replay_log();
  if (!lines_ && !is_sparse_) lines_ = ZeroedArray<Line>{size_ / line_bytes + 1};
  const auto is_clear = [&](const Stamp& old) {
    return !can_conflict(old, now) || horizon.orders_warp(old, now);
  };
  for (std::uint64_t offset = address - base_, end = offset + bytes; offset < end;) {
    const std::uint64_t stop = std::min(end, offset / line_bytes * line_bytes + line_bytes);
    const auto shift = static_cast<unsigned>(std::countr_zero(offset | stop | line_bytes));
    Line& line = line_at(offset);
    Cell& whole = line.whole;
    const bool is_whole = stop - offset == line_bytes;
    if (judge == nullptr && is_whole && (overwrites || !line.is_split)) {
      line.is_split = false;
      record(whole, now, horizon);
    } else if (judge == nullptr || line.is_split || !is_clear(whole.write) ||
               !is_clear(whole.others[0]) || !is_clear(whole.others[1])) {
      if (!line.is_split || line.cell_shift > shift) split(line, shift);
      for (; offset < stop; offset += 1U << line.cell_shift) {
        Cell& cell = line.cells[offset % line_bytes >> line.cell_shift];
        if (judge == nullptr) {
          record(cell, now, horizon);
        } else if (is_doubtful(cell, now, horizon)) {
          check(cell, now, horizon, base_ + offset, *judge);
        }
      }
    }
    offset = stop;
  }
}

}  // namespace cujit::sim::check
