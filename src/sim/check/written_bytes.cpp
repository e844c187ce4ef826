#include "sim/check/written_bytes.hpp"

#include <algorithm>
#include <bit>

namespace cujit::sim::check {

template <class Bits>
void WrittenBytes::assign(std::uint64_t offset, std::uint64_t size, const Bits& bits) {
  if (is_untracked_) return;
  if (!words_) {
    words_ = ZeroedArray<std::uint64_t>{size_ / 64 + 2};
    if (is_complete()) std::fill_n(&words_[0], size_ / 64 + 1, ones(64));
  }
  for (const std::uint64_t end = offset + size; offset < end;) {
    const unsigned shift = offset % 64;
    const auto count = static_cast<unsigned>(std::min<std::uint64_t>(end - offset, 64 - shift));
    std::uint64_t& word = words_[offset / 64];
    const std::uint64_t updated = (word & ~(ones(count) << shift)) | bits(offset, count) << shift;
    if (updated != word) {
      unwritten_ += static_cast<std::uint64_t>(std::popcount(word) - std::popcount(updated));
      word = updated;
    }
    offset += count;
  }
  if (is_complete()) words_ = {};
}

void WrittenBytes::mark(std::uint64_t offset, std::uint64_t size) {
  if (is_complete() || size == size_) {
    unwritten_ = 0;
    words_ = {};
    return;
  }
  assign(offset, size, [](std::uint64_t /*at*/, unsigned count) { return ones(count); });
}

void WrittenBytes::copy(std::uint64_t offset, const WrittenBytes& source, std::uint64_t from,
                        std::uint64_t size) {
  if (source.is_complete()) return mark(offset, size);
  assign(offset, size, [&](std::uint64_t at, unsigned count) {
    return source.words_ ? source.bits_at(at - offset + from, count) : 0;
  });
}

void WrittenBytes::prepare() {
  if (!is_complete() && !words_) words_ = ZeroedArray<std::uint64_t>{size_ / 64 + 2};
}

LineMask WrittenBytes::mark_line(std::uint64_t offset, LineMask bytes) {
  if (is_complete()) return 0;
  LineMask fresh = 0;
  for (const unsigned half : {0U, 1U}) {
    const auto bits = static_cast<std::uint64_t>(bytes >> 64 * half);
    const std::uint64_t before = word(offset / 64 + half).load(std::memory_order_relaxed);
    if ((bits & ~before) == 0) continue;
    word(offset / 64 + half).store(before | bits, std::memory_order_relaxed);
    fresh |= LineMask{bits & ~before} << 64 * half;
  }
  return fresh;
}

void WrittenBytes::unmark_line(std::uint64_t offset, LineMask bytes) {
  words_[offset / 64] &= ~static_cast<std::uint64_t>(bytes);
  words_[offset / 64 + 1] &= ~static_cast<std::uint64_t>(bytes >> 64U);
}

void WrittenBytes::settle(std::uint64_t marked) {
  unwritten_ -= marked;
  if (is_complete()) words_ = {};
}

}  // namespace cujit::sim::check
