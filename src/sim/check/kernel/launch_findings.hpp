#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/check/finding.hpp"
#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

/// "4-byte write", or with no size "asynchronous write".
std::string action_of(AccessKind kind, unsigned size);

/// What a thread of a launch did. `calls` led it to `location`.
Party party_of(const LaunchView& view, std::string action, std::uint64_t block, unsigned thread,
               std::uint32_t location, const std::vector<std::uint32_t>& calls = {});

/// Counts a launch's findings by instruction, so that a million lanes cost one description.
class LaunchFindings {
 public:
  /// What kind of finding it is, and the one or two places that it is about.
  using Key = std::tuple<std::string_view, std::uint32_t, std::uint32_t>;

  /// Of those with one key, the first of the lowest `rank` is the one described.
  template <class Describe>
  void add(const Key& key, const Describe& describe, std::uint64_t rank = 0) {
    const auto [found, is_new] = entries_.try_emplace(key);
    Entry& entry = found->second;
    if (is_new || rank < entry.rank) entry = {describe(), rank, entry.count};
    ++entry.count;
  }

  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  void withdraw(const Key& key) { entries_.erase(key); }

  /// Hands them over, with those of one source line as one.
  void flush(Reporter& reporter);

 private:
  struct Entry {
    Finding finding;
    std::uint64_t rank = 0;
    std::uint64_t count = 0;
  };

  std::map<Key, Entry> entries_;
};

}  // namespace cujit::sim::check
