#include "sim/check/history.hpp"

#include <bit>
#include <utility>

namespace cujit::sim::check {
namespace {

bool can_conflict(const Use& a, const Use& b) {
  const auto polls = [](const Use& reader, const Use& writer) {
    return reader.flags == Use::is_strong && (writer.flags & Use::is_signal) != 0;
  };
  return ((a.flags | b.flags) & Use::writes) != 0 && (a.flags & b.flags & Use::is_strong) == 0 &&
         !polls(a, b) && !polls(b, a);
}

/// Whether all that could conflict with `b` could with `a`.
bool covers(const Use& a, const Use& b) {
  return (b.flags & ~a.flags & Use::writes) == 0 && (a.flags & ~b.flags & Use::is_strong) == 0;
}

unsigned first_byte(LineMask bytes) {
  const auto low = static_cast<std::uint64_t>(bytes);
  return static_cast<unsigned>(
      low != 0 ? std::countr_zero(low)
               : 64 + std::countr_zero(static_cast<std::uint64_t>(bytes >> 64U)));
}

}  // namespace

void History::Line::put(Use use, Use* home) {
  if (home == nullptr) {
    if (!more) more = std::make_unique<std::vector<Use>>();
    home = &more->emplace_back();
  }
  use.bytes |= home->bytes;
  *home = use;
}

void History::add_to(Line& line, Use use, std::uint64_t offset, const WorkClock& clock,
                     std::vector<Conflict>& conflicts, Journal* journal) {
  const LineMask bytes = use.bytes;
  Use* home = nullptr;
  line.for_each([&](Use& old) {
    const LineMask both = old.bytes & bytes;
    const bool is_own = old.tick == use.tick;
    if (is_own && old.origin == use.origin && old.flags == use.flags) {
      home = &old;
      return;
    }
    bool drops = false;
    if (both != 0 && is_own) {
      drops = covers(use, old) && (!covers(old, use) || use.origin < old.origin);
      if (!drops && covers(old, use)) use.bytes &= ~both;
    } else if (both != 0 && clock.follows(old.moment())) {
      drops = covers(use, old);
    } else if (both != 0 && can_conflict(old, use)) {
      const auto is_known = [&](const Conflict& known) {
        return known.earlier.origin == old.origin;
      };
      if (std::ranges::none_of(conflicts, is_known))
        conflicts.push_back({old, offset + first_byte(both)});
      // Or else work that is never waited for would pile up.
      drops = old.origin == use.origin;
    }
    if (drops && !is_own && journal != nullptr) {
      Use part = old;
      part.bytes = both;
      journal->dropped(part, offset);
    }
    if (drops) old.bytes &= ~both;
    if (old.bytes == 0 && home == nullptr) home = &old;
  });
  if (use.bytes != 0) line.put(use, home);
}

void History::prepare() {
  if (slots_.empty()) slots_ = std::vector<Slot>(size_ / page_bytes + 1);
}

History::Line& History::line_at(std::uint64_t offset) {
  std::unique_ptr<Page>& page = slots_[offset / page_bytes].page;
  if (!page) page = std::make_unique<Page>();
  if (page->lines.empty()) {
    const std::uint64_t bytes = std::min(page_bytes, size_ - offset / page_bytes * page_bytes);
    const std::uint64_t count = (bytes + line_bytes - 1) / line_bytes;
    page->lines.reserve(count);
    for (const Line& whole = page->whole; page->lines.size() < count;) {
      page->lines.push_back(
          {whole.uses, whole.more ? std::make_unique<std::vector<Use>>(*whole.more) : nullptr});
    }
  }
  return page->lines[offset % page_bytes / line_bytes];
}

void History::add(Use use, std::uint64_t offset, std::uint64_t size, const WorkClock& clock,
                  std::vector<Conflict>& conflicts) {
  prepare();
  const auto known = std::ssize(conflicts);
  for (const std::uint64_t end = offset + size; offset < end;) {
    std::unique_ptr<Page>& page = slots_[offset / page_bytes].page;
    const std::uint64_t stop = std::min(offset + page_bytes, size_);
    if (offset % page_bytes == 0 && end >= stop && (!page || page->lines.empty())) {
      if (!page) page = std::make_unique<Page>();
      use.bytes = ~LineMask{0};
      add_to(page->whole, use, offset, clock, conflicts, nullptr);
      offset = stop;
      continue;
    }
    use.bytes = bytes_in_line(offset, end - offset);
    offset -= offset % line_bytes;
    add_to(line_at(offset), use, offset, clock, conflicts, nullptr);
    offset += line_bytes;
  }
  if (std::ssize(conflicts) - known < 2) return;
  std::ranges::sort(conflicts.begin() + known, conflicts.end(), {},
                    [](const Conflict& conflict) { return conflict.earlier.origin; });
}

History::Slot& History::slot_for(std::uint32_t tick, std::uint64_t offset) {
  Slot& slot = slots_[offset / page_bytes];
  if (slot.tick != tick) {
    slot.tick = tick;
    slot.pieces = 0;
  }
  return slot;
}

bool History::is_new_piece(std::uint32_t tick, std::uint64_t offset) {
  std::uint8_t& pieces = slot_for(tick, offset).pieces;
  const auto bit = static_cast<std::uint8_t>(1U << offset % page_bytes / piece_bytes);
  return (std::exchange(pieces, pieces | bit) & bit) == 0;
}

bool History::conflicts_with_own(std::span<const Use> uses, std::uint64_t offset) {
  const std::uint32_t tick = uses.front().tick;
  slot_for(tick, offset);
  unsigned written = 0;
  for (const Use& use : uses) written |= use.flags & Use::writes;
  bool conflicts = false;
  line_at(offset).for_each([&](const Use& old) {
    if (old.tick != tick || (written | (old.flags & Use::writes)) == 0) return;
    for (const Use& use : uses) conflicts |= (old.bytes & use.bytes) != 0 && can_conflict(old, use);
  });
  return conflicts;
}

void History::add_in_line(const Use& use, std::uint64_t offset, const WorkClock& clock,
                          std::vector<Conflict>& conflicts, Journal& journal) {
  add_to(line_at(offset), use, offset, clock, conflicts, &journal);
}

LineMask History::written_by(std::uint32_t tick, std::uint64_t offset) {
  LineMask bytes = 0;
  line_at(offset).for_each([&](const Use& use) {
    if (use.tick == tick && (use.flags & Use::writes) != 0) bytes |= use.bytes;
  });
  return bytes;
}

void History::forget(std::uint32_t tick) {
  for (const Slot& slot : slots_) {
    if (slot.tick != tick || !slot.page) continue;
    for (Line& line : slot.page->lines) {
      line.for_each([&](Use& use) {
        if (use.tick == tick) use = {};
      });
    }
  }
}

void History::restore(const Use& use, std::uint64_t offset) {
  Line& line = line_at(offset);
  Use* home = nullptr;
  line.for_each([&](Use& old) {
    const bool is_same = old.tick == use.tick && old.origin == use.origin && old.flags == use.flags;
    if (is_same || (old.bytes == 0 && home == nullptr)) home = &old;
  });
  line.put(use, home);
}

}  // namespace cujit::sim::check
