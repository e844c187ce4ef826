#include "sim/check/kernel/global_uses.hpp"

namespace cujit::sim::check {

GlobalUses::GlobalUses(const CheckedLaunch& launch, const LaunchView& view,
                       LaunchFindings& findings, TrialShare* trial)
    : checks_{launch.checks},
      work_{launch.work},
      kernel_{launch.kernel},
      view_{view},
      findings_{findings},
      trial_{trial} {
  if (const MemoryRange own = view.workspace(); own.begin != own.end) {
    workspace_ = std::make_shared<Region>(
        Label{own.begin, own.end - own.begin, "the grid's barrier", "device"});
    workspace_->written.stop_tracking();
  }
}

Buffer* GlobalUses::find_buffer(std::uint32_t location, std::uint64_t address) {
  const auto holds = [&](const Label& label) { return address - label.base < label.size; };
  Buffer*& recent = recent_[location % recent_.size()].buffer;
  // Threads would queue for the table of all allocations.
  constexpr std::size_t most_searched = 16;
  for (Buffer* const buffer : std::span{in_use_}.first(std::min(in_use_.size(), most_searched))) {
    if (holds(*buffer->region)) return recent = buffer;
  }
  const auto region = workspace_ && holds(*workspace_) ? workspace_ : checks_.regions.find(address);
  if (const auto found = buffers_.find(region.get()); found != buffers_.end())
    return recent = &found->second;
  Footprint* footprint = nullptr;
  if (trial_ != nullptr) {
    const std::byte* const host = region ? view_.contents(Space::global, address) : nullptr;
    if (host == nullptr) throw Mistrial{};
    footprint =
        &trial_->add_footprint(region, const_cast<std::byte*>(host) - (address - region->base));
  }
  return recent = region ? &buffers_.try_emplace(region.get(), region, footprint).first->second
                         : nullptr;
}

std::unique_lock<std::mutex> GlobalUses::lock(const Buffer& buffer) const {
  return trial_ != nullptr ? std::unique_lock<std::mutex>{}
                           : std::unique_lock{buffer.region->mutex};
}

// A read counts only if none of its bytes is written: compilers load padding along with fields.
LaneMask GlobalUses::unwritten(const Buffer& buffer, const Access& access, LaneMask lanes) const {
  const Region& region = *buffer.region;
  const auto guard = lock(buffer);
  LaneMask unwritten = 0;
  for_each_lane(region.written.is_complete() ? 0 : lanes, [&](unsigned lane) {
    const std::uint64_t offset = access.addresses[lane] - region.base;
    if (!region.written.has_any(offset, access.size) &&
        (trial_ == nullptr || !buffer.footprint->has_written(offset, access.size)))
      unwritten |= lane_bit[lane];
  });
  return unwritten;
}

bool GlobalUses::has_any_written(const Buffer& buffer, std::uint64_t address,
                                 std::uint64_t bytes) const {
  const auto guard = lock(buffer);
  for (std::uint64_t offset = address - buffer.region->base, end = offset + bytes; offset < end;) {
    const auto size = static_cast<unsigned>(std::min(end - offset, 64 - offset % 64));
    if (buffer.region->written.has_any(offset, size) ||
        (trial_ != nullptr && buffer.footprint->has_written(offset, size)))
      return true;
    offset += size;
  }
  return false;
}

Party GlobalUses::party(const Site& site, AccessKind kind, unsigned size, unsigned lane) const {
  return party_of(view_, action_of(kind, size), site.block, site.warp * warp_size + lane,
                  site.location, view_.call_stack());
}

Use GlobalUses::use_of(const Site& site, AccessKind kind, unsigned size, bool is_strong) {
  Use use{.tick = work_.moment.tick,
          .chain = work_.moment.chain & 0xffffffU,
          .origin = kernel_.first_origin + site.location,
          .stream = work_.stream};
  if (kind != AccessKind::read) use.flags |= Use::writes;
  if (is_strong) use.flags |= Use::is_strong;
  if (std::exchange(recent_[site.location % recent_.size()].location, site.location) !=
          site.location &&
      described_.insert(site.location).second) {
    checks_.regions.describe_origin(use.origin, (std::uint64_t{use.tick} << 32U) + site.block, [&] {
      Party first = party(site, kind, size, 0);
      first.by.reset();
      return first;
    });
  }
  return use;
}

void GlobalUses::add_range(Buffer& buffer, const Use& use, std::uint64_t address,
                           std::uint64_t bytes, bool is_early) {
  Region& region = *buffer.region;
  const bool writes = (use.flags & Use::writes) != 0;
  if (trial_ != nullptr) {
    if (writes && !region.can_be_restored) throw Mistrial{};
    if (buffer.footprint->is_empty()) in_use_.push_back(&buffer);
    return buffer.footprint->add(use, address - region.base, bytes, is_early);
  }
  if (finds_uninit_ && writes && !region.written.is_complete())
    region.written.mark(address - region.base, bytes);
  if (keeps_history_)
    region.history.add(use, address - region.base, bytes,
                       is_early ? *work_.early_clock : work_.clock, conflicts_);
}

/// Kernels that run at the same time, and the host, may order each other through a flag.
void GlobalUses::signal_through(const Site& site, const Access& access, Region& region) {
  const bool acquires =
      access.kind != AccessKind::write && kernel_.roles.of(site.location) != Role::blind;
  const bool releases =
      access.kind != AccessKind::read && (has_fenced_ || access.ordering >= Ordering::release);
  const bool sets = access.kind == AccessKind::write || access.overwrites;
  if (trial_ != nullptr) {
    // Only atomics that tell nobody anything can come in any order.
    if (acquires || releases || sets || access.scope == Scope::system) throw Mistrial{};
    return;
  }
  if (acquires) work_.clock.join(region.signals);
  if (acquires && work_.early_clock) work_.early_clock->join(region.signals);
  if (!releases && !sets) return;
  region.signals.join(work_.clock);
  if (releases) region.signals.add(work_.moment);
  if (releases && region.host_can_poll) work_.tells_host = true;
}

void GlobalUses::fence(Scope scope) {
  has_fenced_ |= scope >= Scope::device;
  if (has_fenced_ && trial_ != nullptr) throw Mistrial{};
}

bool GlobalUses::is_finding(const History::Conflict& conflict) const {
  return checks_.has(Check::stream) || work_.clock.follows(conflict.earlier.moment());
}

template <class Describe>
void GlobalUses::report_conflicts(const Site& site, const Region& region, const Describe& later) {
  for (const History::Conflict& conflict : conflicts_) {
    if (!is_finding(conflict)) continue;
    findings_.add({"stream", site.location, conflict.earlier.origin}, [&] {
      Finding finding =
          checks_.regions.explain(region, conflict, later(region.base + conflict.offset));
      finding.parties.front().stream = work_.stream;
      if (work_.clock.follows(conflict.earlier.moment())) {
        finding.check = Check::race;
        finding.summary =
            "a dependent launch conflicts with the launch before it, ahead of griddepcontrol.wait";
      }
      return finding;
    });
  }
  conflicts_.clear();
}

void GlobalUses::add(Buffer& buffer, const Site& site, const Access& access, Shape shape,
                     bool is_early) {
  const bool is_strong = access.ordering != Ordering::weak;
  const Use use = use_of(
      site, access.kind, access.size,
      is_strong && (access.scope >= Scope::device || access.ordering == Ordering::volatile_));
  {
    const auto guard = lock(buffer);
    if (is_strong) signal_through(site, access, *buffer.region);
    for_each_run(shape, access, [&](unsigned /*lane*/, std::uint64_t address, std::uint64_t bytes) {
      add_range(buffer, use, address, bytes, is_early);
    });
  }
  if (conflicts_.empty()) return;
  report_conflicts(site, *buffer.region, [&](std::uint64_t address) {
    const LaneMask lanes = shape.lanes & lanes_where([&](unsigned lane) {
                             return address - access.addresses[lane] < access.size;
                           });
    return party(site, access.kind, access.size, first_lane(lanes != 0 ? lanes : shape.lanes));
  });
}

void GlobalUses::add(Buffer& buffer, const Site& site, AccessKind kind,
                     const AsyncAccess::Range& range, bool is_early) {
  const Use use = use_of(site, kind, 0, kind == AccessKind::atomic);
  {
    const auto guard = lock(buffer);
    add_range(buffer, use, range.address, range.bytes, is_early);
  }
  report_conflicts(site, *buffer.region,
                   [&](std::uint64_t /*address*/) { return party(site, kind, 0, range.lane); });
}

void GlobalUses::merge() {
  for (Buffer* const buffer : in_use_) {
    buffer->shadow.clear();
    if (buffer->footprint->merge(conflicts_)) throw Mistrial{};
    if (std::ranges::any_of(conflicts_, [&](const auto& conflict) { return is_finding(conflict); }))
      throw Mistrial{};
    conflicts_.clear();
  }
  in_use_.clear();
}

}  // namespace cujit::sim::check
