#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace cujit::sim::check {

/// A hash table for the few lines of an allocation that one cluster touches. It empties in
/// constant time and keeps its memory.
template <class T>
class LineTable {
 public:
  /// A new one is zeroed. It stays in place until the next call.
  T& operator[](std::uint64_t line) {
    if (2 * count_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(line)];
    if (slot.generation != generation_) {
      slot = {line, generation_, {}};
      ++count_;
    }
    return slot.value;
  }
  [[nodiscard]] const T* find(std::uint64_t line) const {
    if (count_ == 0) return nullptr;
    const Slot& slot = slots_[place_of(line)];
    return slot.generation == generation_ ? &slot.value : nullptr;
  }
  void clear() {
    ++generation_;
    count_ = 0;
  }

 private:
  struct Slot {
    std::uint64_t line = 0;
    std::uint64_t generation = 0;
    T value{};
  };

  [[nodiscard]] std::size_t place_of(std::uint64_t line) const {
    std::size_t place = line * 0x9e37'79b9'7f4a'7c15U >> shift_;
    while (slots_[place].generation == generation_ && slots_[place].line != line)
      place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  [[gnu::noinline]] void grow() {
    const std::vector old =
        std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    shift_ = static_cast<unsigned>(std::countl_zero(slots_.size())) + 1;
    for (const Slot& slot : old) {
      if (slot.generation == generation_) slots_[place_of(slot.line)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::uint64_t generation_ = 1;
  std::size_t count_ = 0;
  unsigned shift_ = 0;
};

}  // namespace cujit::sim::check
