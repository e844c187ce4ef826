#include "sim/check/trial/footprint.hpp"

#include <bit>
#include <cstring>

namespace cujit::sim::check {

void Footprint::save(std::uint64_t offset) {
  offset -= offset % History::piece_bytes;
  if (std::exchange(last_piece_, offset) == offset) return;
  const std::lock_guard lock{region_->history.lock_of(offset)};
  if (!region_->history.is_new_piece(work_.moment.tick, offset)) return;
  constexpr std::uint64_t word = 16;
  const std::byte* const bytes = host_ + offset;
  std::uint64_t size = std::min(History::piece_bytes, region_->size - offset);
  if (size > word && std::memcmp(bytes, bytes + word, size - word) == 0) size = word;
  std::byte* const copy = arena_.take((size + word - 1) / word * word);
  std::memcpy(copy, bytes, size);
  pieces_ = arena_.keep(Piece{pieces_, offset, size, copy});
}

void Footprint::add(Use use, std::uint64_t offset, std::uint64_t size, bool is_early) {
  for (const std::uint64_t end = offset + size; offset < end; offset += line_bytes) {
    use.bytes = bytes_in_line(offset, end - offset);
    offset -= offset % line_bytes;
    std::uint32_t& number = numbers_[offset / line_bytes];
    if (number == 0) {
      lines_.push_back({.offset = offset});
      number = static_cast<std::uint32_t>(lines_.size());
    }
    Line& line = lines_[number - 1];
    if ((use.flags & Use::writes) != 0) {
      if (line.written == 0) save(offset);
      line.written |= use.bytes;
    }
    std::uint32_t last = none;
    std::uint32_t index = line.first;
    for (; index != none; last = std::exchange(index, entries_[index].next)) {
      const Entry& entry = entries_[index];
      if (entry.use.origin == use.origin && entry.use.flags == use.flags &&
          entry.is_early == is_early)
        break;
    }
    if (index != none) {
      entries_[index].use.bytes |= use.bytes;
      continue;
    }
    entries_.push_back({use, none, is_early});
    (last != none ? entries_[last].next : line.first) =
        static_cast<std::uint32_t>(entries_.size() - 1);
  }
}

bool Footprint::has_written(std::uint64_t offset, std::uint64_t size) const {
  const std::uint32_t* const number = numbers_.find(offset / line_bytes);
  return number != nullptr && (lines_[*number - 1].written & bytes_in_line(offset, size)) != 0;
}

bool Footprint::merge(std::vector<History::Conflict>& conflicts) {
  History& history = region_->history;
  bool does_conflict = false;
  std::unique_lock<SpinLock> lock;
  for (const Line& line : lines_) {
    if (line.first == none) continue;
    if (SpinLock& needed = history.lock_of(line.offset); lock.mutex() != &needed) {
      lock = {};
      lock = std::unique_lock{needed};
    }
    merging_.clear();
    for (std::uint32_t index = line.first; index != none; index = entries_[index].next)
      merging_.push_back(entries_[index].use);
    does_conflict |= history.conflicts_with_own(merging_, line.offset);
    for (std::uint32_t index = line.first; index != none; index = entries_[index].next) {
      const Entry& entry = entries_[index];
      history.add_in_line(entry.use, line.offset, entry.is_early ? *work_.early_clock : work_.clock,
                          conflicts, *this);
    }
    const LineMask fresh =
        line.written != 0 ? region_->written.mark_line(line.offset, line.written) : 0;
    if (fresh == 0) continue;
    dropped({.bytes = fresh}, line.offset);
    marked_ += static_cast<unsigned>(std::popcount(static_cast<std::uint64_t>(fresh)) +
                                     std::popcount(static_cast<std::uint64_t>(fresh >> 64U)));
  }
  numbers_.clear();
  lines_.clear();
  entries_.clear();
  return does_conflict;
}

// The host may be using the bytes beside those that the launch wrote.
void Footprint::restore_memory() const {
  for (const Piece* piece = pieces_; piece != nullptr; piece = piece->next) {
    const std::uint64_t end = std::min(piece->offset + History::piece_bytes, region_->size);
    for (std::uint64_t line = piece->offset; line < end; line += line_bytes) {
      LineMask written = region_->history.written_by(work_.moment.tick, line);
      for (std::uint64_t offset = line; written != 0; ++offset, written >>= 1U) {
        const std::uint64_t place = offset - piece->offset;
        const std::byte before =
            piece->bytes[place < piece->period ? place : place & (piece->period - 1)];
        // A write that faulted may have been to memory that the host cannot write either.
        if ((written & 1U) != 0 && host_[offset] != before) host_[offset] = before;
      }
    }
  }
}

void Footprint::restore_shadows() const {
  for (const Change* change = changes_; change != nullptr; change = change->next) {
    if (change->use.tick != 0) {
      region_->history.restore(change->use, change->offset);
    } else {
      region_->written.unmark_line(change->offset, change->use.bytes);
    }
  }
}

}  // namespace cujit::sim::check
