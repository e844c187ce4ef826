#pragma once

#include <cstdint>

#include <atomic>
#include "sim/check/history.hpp"
#include "sim/check/zeroed_array.hpp"

namespace cujit::sim::check {

/// Which bytes of a range something has written. It takes no memory while none or all are.
class WrittenBytes {
 public:
  explicit WrittenBytes(std::uint64_t size) : size_{size}, unwritten_{size} {}

  [[nodiscard]] bool is_complete() const { return unwritten_ == 0 || is_untracked_; }
  /// Whether any of at most 64 bytes is written.
  [[nodiscard]] bool has_any(std::uint64_t offset, unsigned size) const {
    return is_complete() || (words_ && bits_at(offset, size) != 0);
  }

  void mark(std::uint64_t offset, std::uint64_t size);
  /// Gives a range the state of one in `source`.
  void copy(std::uint64_t offset, const WrittenBytes& source, std::uint64_t from,
            std::uint64_t size);
  /// From now on all of it counts as written. Safe during a trial.
  void stop_tracking() { is_untracked_ = true; }

  // For a launch on trial. Between `prepare` and `settle`, threads may mark different lines and
  // read any.
  void prepare();
  /// Gives the bytes that were not written before.
  LineMask mark_line(std::uint64_t offset, LineMask bytes);
  void unmark_line(std::uint64_t offset, LineMask bytes);
  /// Takes the number of bytes that `mark_line` gave.
  void settle(std::uint64_t marked);

 private:
  static std::uint64_t ones(unsigned count) { return ~std::uint64_t{0} >> (64 - count); }

  [[nodiscard]] std::atomic_ref<std::uint64_t> word(std::uint64_t index) const {
    return std::atomic_ref{words_[index]};
  }
  [[nodiscard]] std::uint64_t bits_at(std::uint64_t offset, unsigned size) const {
    const unsigned shift = offset % 64;
    std::uint64_t bits = word(offset / 64).load(std::memory_order_relaxed) >> shift;
    if (shift + size > 64)
      bits |= word(offset / 64 + 1).load(std::memory_order_relaxed) << (64 - shift);
    return bits & ones(size);
  }

  /// Sets each part of a range that lies in one word to `bits(offset, size)`.
  template <class Bits>
  void assign(std::uint64_t offset, std::uint64_t size, const Bits& bits);

  std::uint64_t size_;
  std::uint64_t unwritten_;
  std::atomic<bool> is_untracked_ = false;
  ZeroedArray<std::uint64_t> words_;
};

}  // namespace cujit::sim::check
