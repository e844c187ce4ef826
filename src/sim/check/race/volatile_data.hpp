#pragma once

// Programs use `volatile` for two things. A flag is a word that some thread waits on, and races on
// it are its purpose. Anything else is data, which needs a fence like any other.

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/check/race/stamp.hpp"

namespace cujit::sim::check {

/// A volatile access by a thread that holds a lock.
struct LockedAccess {
  Stamp stamp{};
  std::uint64_t word = 0;
  std::uint64_t lock = 0;
  /// How many reaches the fences between the taking of the lock and the access cover.
  unsigned fenced = 0;
};

/// Words are named by `word_key`.
struct VolatileWords {
  std::unordered_set<std::uint64_t> flags;
  std::unordered_map<std::uint64_t, LockedAccess> locked;
};

/// One cluster's view of it.
class VolatileData {
 public:
  explicit VolatileData(VolatileWords& global) : global_{global} {}

  /// A thread waits on `word`.
  void poll(std::uint64_t word) { words_with(word).flags.insert(word); }
  /// Whether two unordered strong accesses race, given that their scopes are wide enough.
  bool do_race(const Stamp& old, const Stamp& now, std::uint64_t word);

  // Whoever takes a lock first needs no fence in that run, but would in another. So the holders of
  // a lock are judged by the order that they might have had.
  void take_lock(unsigned thread, std::uint64_t word) { sections_[thread] = {word}; }
  void fence(unsigned thread, unsigned reach);
  void access(const Stamp& stamp, std::uint64_t word);
  /// A thread stores to `word`. If that frees its lock, this calls `meet(earlier, own)` for each
  /// conflict of its accesses with another holder's.
  template <class Meet>
  void store(unsigned thread, std::uint64_t word, const Meet& meet) {
    const auto found = sections_.find(thread);
    if (found == sections_.end() || found->second.lock != word) return;
    for (const LockedAccess& own : found->second.accesses) {
      if (const auto earlier = exchange_locked(own)) meet(*earlier, own);
    }
    sections_.erase(found);
  }
  [[nodiscard]] bool has_locks() const { return !sections_.empty(); }

 private:
  struct Section {
    std::uint64_t lock = 0;
    unsigned fenced = 0;
    std::vector<LockedAccess> accesses{};
  };

  VolatileWords& words_with(std::uint64_t word) { return word < shared_window ? global_ : shared_; }
  std::optional<LockedAccess> exchange_locked(const LockedAccess& access);

  VolatileWords& global_;
  VolatileWords shared_;
  std::unordered_map<unsigned, Section> sections_;  ///< By thread.
  /// The last few writes to flags that its threads saw with no fence before them.
  std::array<Stamp, 8> heard_{};
  std::size_t next_heard_ = 0;
};

}  // namespace cujit::sim::check
