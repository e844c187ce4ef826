#include "sim/check/race/race_judge.hpp"

#include <algorithm>
#include <cstring>

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

std::string action_behind(const Stamp& stamp) {
  const AccessKind kind = !stamp.has(Stamp::writes) ? AccessKind::read
                          : stamp.has(Stamp::reads) ? AccessKind::atomic
                                                    : AccessKind::write;
  return action_of(kind, stamp.size == Stamp::asynchronous ? 0 : stamp.size) +
         (stamp.has(Stamp::in_block)     ? " of block scope"
          : stamp.has(Stamp::in_cluster) ? " of cluster scope"
                                         : "");
}

}  // namespace

void Repeats::add(const Stamp& store, std::uint64_t address) {
  Entry* entry = &entries_[next_];
  if (entry->address != address || entry->cluster != store.cluster || entry->warp != store.warp()) {
    next_ = (next_ + 1) % entries_.size();
    entry = &(entries_[next_] = {address, store.cluster, store.warp()});
  }
  entry->lanes |= lane_bit[store.thread % warp_size];
}

bool Repeats::has(const Stamp& thread, std::uint64_t address) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.address == address && entry.cluster == thread.cluster &&
           entry.warp == thread.warp() && (entry.lanes & lane_bit[thread.thread % warp_size]) != 0;
  });
}

Party LaunchRaces::party(const Stamp& stamp, bool is_running) const {
  return party(action_behind(stamp), stamp, is_running);
}

Party LaunchRaces::party(std::string action, const Stamp& stamp, bool is_running) const {
  Party party = party_of(view, std::move(action), shape.block_of(stamp),
                         stamp.thread % (shape.block_warps * warp_size), stamp.location,
                         is_running ? view.call_stack() : std::vector<std::uint32_t>{});
  // An agent's accesses are no thread's.
  if (stamp.warp() >= shape.warps()) party.by.reset();
  return party;
}

bool AccessJudge::reaches(const Stamp& scoped, const Stamp& other) const {
  return !scoped.is_narrow() ||
         launch_.distance(scoped, other) <= (scoped.has(Stamp::in_cluster) ? 1U : 0U);
}

bool AccessJudge::do_strong_race(const Stamp& old, const Stamp& now, std::uint64_t address) {
  return !reaches(old, now) || !reaches(now, old) ||
         volatiles_.do_race(old, now, word_key(access_.space, owner_, address));
}

bool AccessJudge::is_harmless(const Stamp& old, const Stamp& now) {
  if (access_.values == nullptr || access_.owner != own_block || old.size == Stamp::asynchronous)
    return false;
  const unsigned lane = now.thread % warp_size;
  const std::uint64_t address = access_.addresses[lane];
  const std::byte* before = launch_.view.contents(access_.space, address);
  if (before == nullptr) return false;
  // What another lane stores in this same instruction is not in memory yet.
  if (const unsigned other = old.thread % warp_size;
      old.cluster == now.cluster && old.warp() == now.warp() && old.location == now.location &&
      other < lane && (lanes_ & lane_bit[other]) != 0 && access_.addresses[other] == address) {
    before = access_.values[other];
  }
  if (std::memcmp(before, access_.values[lane], access_.size) != 0) return false;
  if (launch_.reports_same_values) {
    report(Check::same_value, "threads store the same value with no order between them", old, now,
           address);
  }
  launch_.repeats.add(old, address);
  launch_.repeats.add(now, address);
  return true;
}

void AccessJudge::race(const Stamp& old, const Stamp& now, std::uint64_t address) {
  if (!now.has(Stamp::writes) && launch_.repeats.has(now, address)) return;
  // Threads that copy to one place with one instruction are taken to copy the same.
  if (old.size == Stamp::asynchronous && old.location == now.location && old.flags == now.flags)
    return;
  const bool are_strong = (old.flags & now.flags & Stamp::is_strong) != 0;
  if (are_strong && (!reaches(old, now) || !reaches(now, old)))
    return report(Check::race, "an atomic's scope does not reach the other thread", old, now,
                  address);
  if (const auto found = launch_.narrow_fences.find(old.cluster);
      found != launch_.narrow_fences.end()) {
    const Stamp& fence = found->second;
    if (old.time < fence.time && reaches(fence, old) && !reaches(fence, now)) {
      return report(Check::race, "a fence's scope does not reach the other thread", old, now,
                    address, &fence);
    }
  }
  report(Check::race,
         are_strong ? "conflicting accesses to volatile data have no fence or barrier between them"
         : access_.space == Space::shared
             ? "conflicting accesses to shared memory have no order between them"
             : "conflicting accesses to global memory have no order between them",
         old, now, address);
}

void AccessJudge::report(Check check, const char* summary, const Stamp& old, const Stamp& now,
                         std::uint64_t address, const Stamp* fence) {
  const auto [low, high] = std::minmax(old.location, now.location);
  const auto& [read, other] = old.has(Stamp::writes) ? std::tie(now, old) : std::tie(old, now);
  if (!read.has(Stamp::writes) && !read.is_narrow() && other.has(Stamp::is_strong)) {
    if (launch_.guesses.has(read.location)) return;
    launch_.guesses.doubt({summary, low, high}, read.location);
  }
  launch_.findings.add({summary, low, high}, [&] {
    Finding finding{check,
                    summary,
                    label_at(labels_, address).describe(address),
                    {launch_.party(now, true), launch_.party(old)}};
    if (fence != nullptr) {
      finding.parties.push_back(launch_.party(
          fence->has(Stamp::in_block) ? "fence of block scope" : "fence of cluster scope", *fence));
    }
    return finding;
  });
}

}  // namespace cujit::sim::check
