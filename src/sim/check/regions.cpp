#include "sim/check/regions.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

namespace cujit::sim::check {

std::string Label::describe(std::uint64_t address) const {
  const auto offset = static_cast<std::int64_t>(address - base);
  if (name.empty()) {
    return fmt::format("offset {} of an allocation of {} bytes of {} memory", offset, size, memory);
  }
  // A variable in a function is known well enough by its own name.
  std::string shown = demangle(name);
  if (const std::size_t end = shown.rfind("::");
      name.starts_with("_ZZ") && end != std::string::npos) {
    shown.erase(0, end + 2);
  }
  return fmt::format("offset {} of {} ({} bytes of {} memory)", offset, shown, size, memory);
}

const Label& label_at(std::span<const Label> labels, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(labels, address, {}, &Label::base);
  return after == labels.begin() ? *after : after[-1];
}

void Regions::add(std::shared_ptr<Region> region) {
  const std::lock_guard lock{mutex_};
  const Label label = *region;
  entries_.erase(entries_.lower_bound(label.base), entries_.lower_bound(label.base + label.size));
  entries_[label.base] = {{label}, std::move(region)};
}

std::shared_ptr<Region> Regions::remove(std::uint64_t base, const HostStack& freed_by) {
  const std::lock_guard lock{mutex_};
  const auto found = entries_.find(base);
  if (found == entries_.end()) return nullptr;
  found->second.is_freed = true;
  found->second.freed_by = freed_by;
  if (found->second.live) found->second.live->is_freed = true;
  return std::move(found->second.live);
}

std::shared_ptr<Region> Regions::find(std::uint64_t address) const {
  const std::lock_guard lock{mutex_};
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return nullptr;
  const Entry& entry = std::prev(after)->second;
  return address - entry.label.base < entry.label.size ? entry.live : nullptr;
}

std::optional<Regions::Neighbour> Regions::nearest(std::uint64_t address) const {
  const std::lock_guard lock{mutex_};
  std::optional<Neighbour> best;
  std::uint64_t least = UINT64_MAX;
  const auto consider = [&](const Entry& entry, std::uint64_t distance) {
    if (distance >= least || distance > (1U << 20U) + 8 * entry.label.size) return;
    least = distance;
    best = static_cast<const Neighbour&>(entry);
  };
  const auto after = entries_.upper_bound(address);
  if (after != entries_.begin()) {
    const Entry& entry = std::prev(after)->second;
    consider(entry, address - std::min(address, entry.label.base + entry.label.size));
  }
  if (after != entries_.end()) consider(after->second, after->first - address);
  return best;
}

std::uint32_t Regions::origin_number(const OriginKey& key, const Party& party) {
  const std::lock_guard lock{mutex_};
  const auto [entry, is_new] = origin_numbers_.try_emplace(key, next_origin_);
  if (is_new) origins_[next_origin_++] = {party};
  return entry->second;
}

std::uint32_t Regions::reserve_origins(std::size_t count) {
  const std::lock_guard lock{mutex_};
  return std::exchange(next_origin_, next_origin_ + static_cast<std::uint32_t>(count));
}

Finding Regions::explain(const Region& region, const History::Conflict& conflict,
                         Party later) const {
  const std::lock_guard lock{mutex_};
  Party earlier = origins_.at(conflict.earlier.origin).party;
  earlier.stream = conflict.earlier.stream;
  return {Check::stream,
          "conflicting work has no stream, event or graph edge to order it",
          region.describe(region.base + conflict.offset),
          {std::move(later), std::move(earlier)}};
}

void Checks::add_user(Region& region, const Work& work, Party party, std::uint64_t address) {
  party.stream = work.stream;
  std::unique_lock lock{region.mutex};
  const bool is_early = !work.clock.follows(region.birth);
  region.users[work.moment.chain] = {work.moment, party, address};
  lock.unlock();
  if (!is_early || (!has(Check::memory) && !has(Check::stream))) return;
  reporter.add({has(Check::memory) ? Check::memory : Check::stream,
                "use of memory with no order after its stream-ordered allocation",
                region.describe(address),
                {std::move(party), {.action = "allocated", .caller = region.allocated_by}}});
}

Finding Checks::explain_stray(Party party, std::uint64_t address, std::uint64_t size) const {
  Finding finding{Check::memory,
                  "access outside every allocation",
                  fmt::format("address {:#x}", address),
                  {std::move(party)}};
  const auto near = regions.nearest(address);
  if (!near) return finding;
  const Label& label = near->label;
  const bool is_inside = address >= label.base && address + size <= label.base + label.size;
  finding.address = label.describe(address);
  finding.summary = !is_inside       ? "access out of bounds"
                    : near->is_freed ? "use after free"
                                     : "access that this device is not permitted";
  if (is_inside && near->is_freed)
    finding.parties.push_back({.action = "freed", .caller = near->freed_by});
  return finding;
}

}  // namespace cujit::sim::check
