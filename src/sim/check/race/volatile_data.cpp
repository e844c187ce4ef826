#include "sim/check/race/volatile_data.hpp"

#include <algorithm>

namespace cujit::sim::check {
namespace {

bool are_of_one_thread(const Stamp& a, const Stamp& b) {
  return a.cluster == b.cluster && a.thread == b.thread;
}

bool stores_volatile(const Stamp& stamp) {
  return stamp.has(Stamp::is_volatile) && stamp.has(Stamp::writes);
}

}  // namespace

bool VolatileData::do_race(const Stamp& old, const Stamp& now, std::uint64_t word) {
  if (now.has(Stamp::listens) && old.has(Stamp::writes)) {
    const Stamp& last = heard_[next_heard_];
    if (!are_of_one_thread(last, old)) next_heard_ = (next_heard_ + 1) % heard_.size();
    heard_[next_heard_] = old;
  }
  if (words_with(word).flags.contains(word)) return false;
  // Code that was written for lanes in lockstep depends on this.
  const bool are_in_one_warp = old.cluster == now.cluster && old.warp() == now.warp();
  if ((old.flags & now.flags & Stamp::is_data) != 0 && !are_in_one_warp &&
      (stores_volatile(old) || stores_volatile(now)))
    return true;
  // Whatever else it may be, a value is data if its writer went on to say that it is there.
  return now.has(Stamp::is_volatile) && !now.has(Stamp::writes) &&
         std::ranges::any_of(heard_, [&](const Stamp& flag) {
           return are_of_one_thread(flag, old) && old.time < flag.time;
         });
}

void VolatileData::fence(unsigned thread, unsigned reach) {
  if (const auto found = sections_.find(thread); found != sections_.end())
    found->second.fenced = std::max(found->second.fenced, reach + 1);
}

void VolatileData::access(const Stamp& stamp, std::uint64_t word) {
  constexpr std::size_t most_accesses = 16;
  const auto found = sections_.find(stamp.thread);
  if (found == sections_.end()) return;
  Section& section = found->second;
  if (word != section.lock && section.accesses.size() < most_accesses)
    section.accesses.push_back({stamp, word, section.lock, section.fenced});
}

std::optional<LockedAccess> VolatileData::exchange_locked(const LockedAccess& access) {
  LockedAccess& kept = words_with(access.word).locked[access.word];
  const LockedAccess earlier = kept;
  const bool has_same_lock = earlier.lock == access.lock;
  if (!has_same_lock || access.stamp.has(Stamp::writes) || !earlier.stamp.has(Stamp::writes))
    kept = access;
  if (!has_same_lock || are_of_one_thread(earlier.stamp, access.stamp) ||
      ((earlier.stamp.flags | access.stamp.flags) & Stamp::writes) == 0)
    return std::nullopt;
  return earlier;
}

}  // namespace cujit::sim::check
