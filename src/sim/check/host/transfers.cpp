#include "sim/check/host/transfers.hpp"

#include <algorithm>

namespace cujit::sim::check {
namespace {

/// A transfer of at most this many bytes may be setting a flag that a running kernel polls.
constexpr std::uint64_t largest_flag = 8;
/// Gaps of less than this in what is copied to the host may be a structure's padding.
constexpr std::uint64_t padding_bytes = 16;

/// One end of a transfer, taken row by row.
class End {
 public:
  /// `kind` tells the ends that one call can have apart.
  End(Checks& checks, const Work& work, const char* action, std::uint32_t kind, std::uint8_t flags)
      : checks_{checks},
        work_{work},
        party_{.action = action, .stream = work.stream, .caller = work.caller},
        use_{.tick = work.moment.tick,
             .chain = work.moment.chain & 0xffffffU,
             .flags = flags,
             .stream = work.stream} {
    use_.origin = checks.regions.origin_number({kind, work.caller}, party_);
  }
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  ~End() {
    for (const Finding& finding : findings_) checks_.reporter.add(finding);
  }

  /// Records the use of a range, and gives its allocation: null for pageable memory.
  Region* use(std::uint64_t address, std::uint64_t size, bool is_pageable) {
    if (is_pageable) return nullptr;
    if (!region_ || address - region_->base >= region_->size) {
      region_ = checks_.regions.find(address);
      if (region_) checks_.add_user(*region_, work_, party_, address);
    }
    if (!region_) {
      if (checks_.has(Check::memory) && findings_.empty())
        findings_.push_back(checks_.explain_stray(party_, address, size));
      return nullptr;
    }
    const std::size_t known = conflicts_.size();
    if (checks_.has(Check::stream)) {
      const std::lock_guard lock{region_->mutex};
      region_->history.add(use_, address - region_->base, within(address, size), work_.clock,
                           conflicts_);
      if ((use_.flags & Use::is_signal) != 0) {
        region_->signals.join(work_.clock);
        region_->signals.add(work_.moment);
      }
    }
    for (std::size_t i = known; i < conflicts_.size(); ++i) {
      findings_.push_back(checks_.regions.explain(*region_, conflicts_[i], party_));
    }
    return region_.get();
  }

  /// After `use`: a range is written with what is known to be initialised.
  void mark_written(std::uint64_t address, std::uint64_t size) {
    const std::lock_guard lock{region_->mutex};
    region_->written.mark(address - region_->base, within(address, size));
  }

  /// After `use`: a range leaves for the host, where nothing tracks it.
  void require_written(std::uint64_t address, std::uint64_t size) {
    const std::lock_guard lock{region_->mutex};
    if (region_->written.is_complete() || has_read_unwritten_) return;
    const std::uint64_t begin = address - region_->base;
    const std::uint64_t end = begin + within(address, size);
    for (std::uint64_t offset = begin; offset < end; offset += padding_bytes) {
      // A short last piece could be padding too, so it takes in some of the one before.
      const auto count = static_cast<unsigned>(std::min(padding_bytes, end - begin));
      if (region_->written.has_any(std::min(offset, end - count), count)) continue;
      findings_.push_back({Check::uninit,
                           "read of memory that nothing wrote",
                           region_->describe(region_->base + offset),
                           {party_}});
      has_read_unwritten_ = true;
      return;
    }
  }

  /// A transfer may run on into the next mapping of virtual memory.
  [[nodiscard]] std::uint64_t within(std::uint64_t address, std::uint64_t size) const {
    return std::min(size, region_->base + region_->size - address);
  }

 private:
  Checks& checks_;
  const Work& work_;
  Party party_;
  Use use_;
  std::shared_ptr<Region> region_;
  std::vector<History::Conflict> conflicts_;
  std::vector<Finding> findings_;
  bool has_read_unwritten_ = false;
};

std::uint8_t write_flags(std::uint64_t bytes) {
  return bytes <= largest_flag ? Use::writes | Use::is_signal : Use::writes;
}

}  // namespace

void check_copy(Checks& checks, const Work& work, const machine::Copy& copy) {
  End reader{checks, work, "copy from it", 0, 0};
  End writer{checks, work, "copy to it", 1, write_flags(copy.bytes())};
  const std::uint64_t width = copy.shape.WidthInBytes;
  for (std::uint64_t row = 0; width != 0 && row < copy.shape.Height * copy.shape.Depth; ++row) {
    const auto address_in = [&](const machine::Copy::Side& side) {
      return side.origin + row / copy.shape.Height * side.slice_pitch +
             row % copy.shape.Height * side.pitch;
    };
    const std::uint64_t from = address_in(copy.from);
    const std::uint64_t to = address_in(copy.to);
    Region* const source = reader.use(from, width, copy.from.pageable || copy.staged);
    Region* const target = writer.use(to, width, copy.to.pageable);
    if (!checks.has(Check::uninit)) continue;
    if (target == nullptr || !target->tracks_writes) {
      if (source != nullptr) reader.require_written(from, width);
    } else if (source == nullptr || !source->tracks_writes) {
      writer.mark_written(to, width);
    } else {
      std::unique_lock first{std::min(source, target)->mutex};
      std::unique_lock second{std::max(source, target)->mutex, std::defer_lock};
      if (source != target) second.lock();
      target->written.copy(to - target->base, source->written, from - source->base,
                           writer.within(to, reader.within(from, width)));
    }
  }
}

void check_fill(Checks& checks, const Work& work, const machine::Fill& fill) {
  const CUDA_MEMSET_NODE_PARAMS& shape = fill.shape;
  const std::uint64_t width = shape.width * shape.elementSize;
  End writer{checks, work, "memset", 2, Use::writes};
  for (std::uint64_t row = 0; width != 0 && row < shape.height; ++row) {
    const std::uint64_t address = shape.dst + row * shape.pitch;
    if (writer.use(address, width, false) != nullptr) writer.mark_written(address, width);
  }
}

void check_value_access(Checks& checks, Work& work, const machine::ValueAccess& access) {
  if (!access.wait) {
    End writer{checks, work, "write of a value", 3, Use::writes | Use::is_strong | Use::is_signal};
    Region* const region = writer.use(access.address, access.bytes, false);
    if (region == nullptr) return;
    writer.mark_written(access.address, access.bytes);
    work.tells_host = region->host_can_poll;
  } else if (const auto region = checks.regions.find(access.address)) {
    const std::lock_guard lock{region->mutex};
    work.clock.join(region->signals);
  }
}

}  // namespace cujit::sim::check
