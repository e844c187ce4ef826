#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace cujit::detail {

/// A map from names that outlive it. Entries lie in the order in which they came and never move,
/// and a search reads one small table. With tens of thousands of names, `std::unordered_map` misses
/// the cache several times for each.
template <class Value>
class NameMap {
 public:
  using Entry = std::pair<const std::string_view, Value>;

  /// Gives the name's value, and whether it is new.
  std::pair<Value&, bool> insert(std::string_view name, const Value& value) {
    if (2 * entries_.size() >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(name);
    Slot& slot = slots_[place_of(name, hash)];
    if (slot.number != 0) return {entries_[slot.number - 1].second, false};
    Value& added = entries_.emplace_back(name, value).second;
    slot = {hash, static_cast<std::uint32_t>(entries_.size())};
    return {added, true};
  }
  Value& operator[](std::string_view name) { return insert(name, Value{}).first; }

  /// Null if there is none.
  [[nodiscard]] const Value* find(std::string_view name) const {
    const std::uint32_t number = slots_.empty() ? 0 : slots_[place_of(name, hash_of(name))].number;
    return number != 0 ? &entries_[number - 1].second : nullptr;
  }

  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // Of its entry, counting from 1.
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(name));
  }

  /// The name's slot, or the free one that it would take.
  [[nodiscard]] std::size_t place_of(std::string_view name, std::uint32_t hash) const {
    for (std::size_t place = hash;; ++place) {
      place &= slots_.size() - 1;
      const Slot slot = slots_[place];
      if (slot.number == 0 || (slot.hash == hash && entries_[slot.number - 1].first == name))
        return place;
    }
  }

  void grow() {
    std::vector<Slot> larger(slots_.empty() ? 16 : 2 * slots_.size());
    for (const Slot slot : slots_) {
      if (slot.number == 0) continue;
      std::size_t place = slot.hash;
      while (larger[place &= larger.size() - 1].number != 0) ++place;
      larger[place] = slot;
    }
    slots_ = std::move(larger);
  }

  std::deque<Entry> entries_;
  std::vector<Slot> slots_;  // A power of two, and at most half full.
};

}  // namespace cujit::detail
