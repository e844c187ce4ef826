#include "sim/check/history.hpp"

#include <bit>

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

void History::add_to(Line& line, Use use, std::uint64_t offset, const WorkClock& clock,
                     std::vector<Conflict>& conflicts) {
  const LineMask bytes = use.bytes;
  Use* home = nullptr;
  const auto meet = [&](Use& old) {
    const LineMask both = old.bytes & bytes;
    const bool is_own = old.tick == use.tick;
    if (is_own && old.origin == use.origin && old.flags == use.flags) {
      home = &old;
      return;
    }
    if (both != 0 && is_own && covers(old, use)) {
      use.bytes &= ~both;
    } else if (both != 0 && (is_own || clock.follows(old.moment()))) {
      if (covers(use, old)) old.bytes &= ~both;
    } else if (both != 0 && can_conflict(old, use)) {
      const auto is_known = [&](const Conflict& known) {
        return known.earlier.origin == old.origin;
      };
      if (std::ranges::none_of(conflicts, is_known))
        conflicts.push_back({old, offset + first_byte(both)});
      // Or else work that is never waited for would pile up.
      if (old.origin == use.origin) old.bytes &= ~both;
    }
    if (old.bytes == 0 && home == nullptr) home = &old;
  };
  for (Use& old : line.uses) meet(old);
  if (line.more) std::ranges::for_each(*line.more, meet);
  if (use.bytes == 0) return;
  if (home == nullptr) {
    if (!line.more) line.more = std::make_unique<std::vector<Use>>();
    home = &line.more->emplace_back();
  }
  use.bytes |= home->bytes;
  *home = use;
}

void History::add(Use use, std::uint64_t offset, std::uint64_t size, const WorkClock& clock,
                  std::vector<Conflict>& conflicts) {
  if (pages_.empty()) pages_.resize(size_ / page_bytes + 1);
  for (const std::uint64_t end = offset + size; offset < end;) {
    std::unique_ptr<Page>& page = pages_[offset / page_bytes];
    if (!page) page = std::make_unique<Page>();
    if (page->lines.empty()) {
      const std::uint64_t start = offset / page_bytes * page_bytes;
      const std::uint64_t stop = std::min(start + page_bytes, size_);
      if (offset == start && end >= stop) {
        use.bytes = ~LineMask{0};
        add_to(page->whole, use, offset, clock, conflicts);
        offset = stop;
        continue;
      }
      const std::uint64_t count = (stop - start + line_bytes - 1) / line_bytes;
      page->lines.reserve(count);
      for (const Line& whole = page->whole; page->lines.size() < count;) {
        page->lines.push_back(
            {whole.uses, whole.more ? std::make_unique<std::vector<Use>>(*whole.more) : nullptr});
      }
    }
    const std::uint64_t first = offset % line_bytes;
    const std::uint64_t count = std::min(end - offset, line_bytes - first);
    use.bytes = ~LineMask{0} >> (line_bytes - count) << first;
    add_to(page->lines[offset % page_bytes / line_bytes], use, offset - first, clock, conflicts);
    offset += count;
  }
}

}  // namespace cujit::sim::check
