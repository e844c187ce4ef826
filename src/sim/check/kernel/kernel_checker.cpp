#include "sim/check/kernel/kernel_checker.hpp"

#include <unordered_map>

#include "sim/check/kernel/divergence.hpp"
#include "sim/check/kernel/race_judge.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

/// Room for the reads of a tile between two barriers.
constexpr std::uint64_t shared_log_bytes = 512 << 10;

/// The lanes whose access is aligned and within `label`, and whether they are a row.
struct Shape {
  LaneMask lanes = 0;
  bool is_row = false;
};

CUJIT_ALSO_WIDE Shape shape_of(LaneMask lanes, const Access& access, const Label& label) {
  const std::uint64_t* const addresses = access.addresses;
  const std::uint64_t base = label.base;
  const std::uint64_t size = access.size;
  const std::uint64_t last = label.size - size;
  std::uint64_t gaps = 0;
  std::uint64_t outside = 0;
  std::uint64_t bits = 0;
  std::uint64_t expected = addresses[0];
  for (unsigned lane = 0; lane < warp_size; ++lane, expected += size) {
    gaps |= addresses[lane] ^ expected;
    outside |= (addresses[lane] - base) | (last - (addresses[lane] - base));
    bits |= addresses[lane];
  }
  if (outside >> 63U == 0 && (bits & (size - 1)) == 0)
    return {lanes, lanes == all_lanes && gaps == 0};
  return {lanes & lanes_where([&](unsigned lane) {
            const std::uint64_t offset = addresses[lane] - base;
            return ((offset | (last - offset)) >> 63U | (addresses[lane] & (size - 1))) == 0;
          })};
}

/// Calls `visit(lane, address, bytes)` for each run of lanes that access adjacent or equal bytes.
template <class Visit>
void for_each_run(Shape shape, const Access& access, const Visit& visit) {
  if (shape.is_row) return visit(0U, access.addresses[0], std::uint64_t{access.size} * warp_size);
  for (LaneMask left = shape.lanes; left != 0;) {
    const unsigned first = first_lane(left);
    const std::uint64_t begin = access.addresses[first];
    std::uint64_t bytes = 0;
    for (; left != 0 && access.addresses[first_lane(left)] - begin <= bytes; left &= left - 1) {
      bytes = std::max(bytes, access.addresses[first_lane(left)] - begin + access.size);
    }
    visit(first, begin, bytes);
  }
}

class KernelChecker final : public Observer {
 public:
  KernelChecker(Checks& checks, Work& work, std::uint64_t kernel_id)
      : checks_{checks}, work_{work}, kernel_id_{kernel_id} {}

  void launch_begin(const LaunchView& view) override {
    view_ = &view;
    judging_.emplace(
        AccessJudge::Context{view, findings_, repeats_, guesses_, checks_.has(Check::same_value)});
    for (const Extent& variable : view.shared_variables()) {
      shared_labels_.push_back({variable.begin, variable.size, variable.name, "shared"});
    }
    all_shared_.size = shared_labels_.back().base + shared_labels_.back().size;
    if (const MemoryRange own = view.workspace(); own.begin != own.end) {
      const auto region = std::make_shared<Region>(
          Label{own.begin, own.end - own.begin, "the grid's barrier", "device"});
      region->written.mark(0, region->size);
      buffers_.try_emplace(region.get(), region);
      workspace_ = region;
    }
  }

  void launch_end() override {
    guesses_.withdraw_from(findings_);
    findings_.flush(checks_.reporter);
  }

  void block_begin(std::uint64_t index) override {
    auto shadow = spare_shadow_
                      ? std::move(spare_shadow_)
                      : std::make_unique<RaceShadow>(0, all_shared_.size, shared_log_bytes);
    shadow->clear();
    const auto threads = static_cast<unsigned>(view_->launch().block.volume());
    Block& block = blocks_
                       .emplace(index, Block{index,
                                             {static_cast<std::uint32_t>(index), threads, flags_},
                                             {*view_, findings_, index},
                                             WrittenBytes{all_shared_.size},
                                             std::move(shadow)})
                       .first->second;
    if (!finds_uninit_) return;
    // What is in no variable of the program's is for the memory check to judge.
    std::uint64_t end = 0;
    for (const Label& variable : std::span{shared_labels_}.subspan(1)) {
      block.written.mark(end, variable.base - end);
      end = variable.base + variable.size;
    }
  }

  void block_end(std::uint64_t index) override {
    spare_shadow_ = std::move(block_at(index).shadow);
    blocks_.erase(index);
    last_block_ = nullptr;
  }

  void access(const Site& site, const Access& access) override {
    if (access.space == Space::local) return;
    Block& block = block_at(site.block);
    if (finds_divergence_) block.divergence.access(site);
    if (finds_races_) guesses_.access(*view_, site, access);
    if (finds_races_ && access.ordering != Ordering::weak)
      block.order.synchronize_through(site, access);
    if (access.space == Space::shared) {
      const Shape shape = shape_of(site.lanes, access, all_shared_);
      if (finds_uninit_) check_written(site, access, shape, block.written, 0, shared_labels_);
      if (finds_races_) check_races(site, access, shape, block, *block.shadow, shared_labels_);
      return;
    }
    for (LaneMask left = site.lanes; left != 0;) {
      Buffer* const buffer = buffer_at(site.location, access.addresses[first_lane(left)]);
      const Shape shape = buffer != nullptr ? shape_of(left, access, *buffer->region) : Shape{};
      // The engine faults on a lane that is in no allocation.
      left &= (left - 1) & ~shape.lanes;
      if (shape.lanes != 0) access_global(site, access, shape, block, *buffer);
    }
  }

  void fence(const Site& site, Ordering ordering, Scope scope) override {
    if (ordering == Ordering::acquire) return;
    has_fenced_ |= scope != Scope::block;
    if (finds_races_) block_at(site.block).order.fence(site.warp, site.lanes, scope);
  }

  void barrier_arrive(const Site& site, unsigned barrier, unsigned threads, bool /*waits*/,
                      bool is_aligned) override {
    Block& block = block_at(site.block);
    if (finds_divergence_) block.divergence.barrier_arrive(site, barrier, threads, is_aligned);
    if (finds_races_ && threads != 0) block.order.arrive(site.warp, barrier);
  }

  void barrier_release(std::uint64_t index, unsigned barrier, std::uint32_t warps) override {
    Block& block = block_at(index);
    if (finds_divergence_) block.divergence.barrier_release(barrier);
    if (finds_races_ && block.order.release(barrier, warps)) block.shadow->clear();
  }

  void warp_operation(const Site& site, const LaneMask* members, bool orders_memory) override {
    Block& block = block_at(site.block);
    if (finds_divergence_) block.divergence.warp_operation(site, members);
    for (LaneMask left = finds_races_ ? site.lanes : 0; left != 0;) {
      const LaneMask group = left & (members[first_lane(left)] | lane_bit[first_lane(left)]);
      block.order.meet(site.warp, group, group == block.divergence.live(site.warp), orders_memory);
      left &= ~group;
    }
  }

  void shuffle(const Site& site, const LaneMask* members, const std::uint32_t* origins) override {
    if (finds_divergence_) block_at(site.block).divergence.shuffle(site, members, origins);
  }

  void exit(const Site& site) override { block_at(site.block).divergence.exit(site); }

 private:
  struct Block {
    std::uint64_t index;
    BlockOrder order;
    Divergence divergence;
    WrittenBytes written;
    std::unique_ptr<RaceShadow> shadow;
  };
  struct Buffer {
    explicit Buffer(std::shared_ptr<Region> used)
        : region{std::move(used)}, shadow{region->base, region->size} {}

    std::shared_ptr<Region> region;
    RaceShadow shadow;
  };
  /// What an instruction needed last time.
  struct Recent {
    std::uint32_t location = UINT32_MAX;
    std::uint32_t origin = 0;
    Buffer* buffer = nullptr;
  };

  Block& block_at(std::uint64_t index) {
    if (last_block_ == nullptr || last_block_->index != index) last_block_ = &blocks_.at(index);
    return *last_block_;
  }

  Buffer* buffer_at(std::uint32_t location, std::uint64_t address) {
    const auto holds = [&](const Label& label) { return address - label.base < label.size; };
    Buffer*& buffer = recent_[location % recent_.size()].buffer;
    if (buffer != nullptr && holds(*buffer->region) && !buffer->region->is_freed) return buffer;
    const auto region =
        workspace_ && holds(*workspace_) ? workspace_ : checks_.regions.find(address);
    return buffer = region ? &buffers_.try_emplace(region.get(), region).first->second : nullptr;
  }

  Party party(const Site& site, const Access& access, unsigned lane) const {
    return party_of(*view_, action_of(access.kind, access.size), site.block,
                    site.warp * warp_size + lane, site.location, view_->call_stack());
  }

  void access_global(const Site& site, const Access& access, Shape shape, Block& block,
                     Buffer& buffer) {
    Region& region = *buffer.region;
    const std::span<const Label> label{static_cast<const Label*>(&region), 1};
    if (finds_races_) check_races(site, access, shape, block, buffer.shadow, label);
    if (!finds_uninit_ && !finds_conflicts_) return;
    const std::uint32_t origin = finds_conflicts_ ? origin_of(site, access) : 0;
    {
      const std::lock_guard lock{region.mutex};
      if (finds_uninit_) check_written(site, access, shape, region.written, region.base, label);
      if (access.ordering != Ordering::weak) signal_through(access, region);
      if (finds_conflicts_) add_to_history(access, shape, origin, region);
    }
    if (!conflicts_.empty()) report_conflicts(site, access, shape, region);
  }

  void check_races(const Site& site, const Access& access, Shape shape, const Block& block,
                   RaceShadow& shadow, std::span<const Label> labels) {
    const auto flags = (access.kind != AccessKind::write ? Stamp::reads : 0) |
                       (access.kind != AccessKind::read ? Stamp::writes : 0) |
                       (access.ordering != Ordering::weak ? Stamp::is_strong : 0);
    const Stamp stamp{static_cast<std::uint32_t>(site.block),
                      static_cast<std::uint16_t>(site.warp * warp_size),
                      static_cast<std::uint8_t>(flags),
                      static_cast<std::uint8_t>(access.size),
                      block.order.now(),
                      site.location};
    AccessJudge judge{*judging_, block.order, site, access, labels};
    shadow.add({stamp, block.order.horizon(site.warp), shape.lanes, shape.is_row}, access.addresses,
               judge);
  }

  /// A read counts only if none of its bytes is written: compilers load padding along with fields.
  void check_written(const Site& site, const Access& access, Shape shape, WrittenBytes& written,
                     std::uint64_t base, std::span<const Label> labels) {
    if (written.is_complete()) return;
    if (access.kind != AccessKind::write && !access.overwrites) {
      for_each_lane(shape.lanes, [&](unsigned lane) {
        const std::uint64_t address = access.addresses[lane];
        if (written.has_any(address - base, access.size)) return;
        constexpr const char* summary = "read of memory that nothing wrote";
        findings_.add({summary, site.location, 0}, [&] {
          return Finding{Check::uninit,
                         summary,
                         label_at(labels, address).describe(address),
                         {party(site, access, lane)}};
        });
      });
    }
    if (access.kind == AccessKind::read) return;
    for_each_run(shape, access, [&](unsigned /*lane*/, std::uint64_t address, std::uint64_t bytes) {
      written.mark(address - base, bytes);
    });
  }

  /// Kernels that run at the same time, and the host, may order each other through a flag.
  void signal_through(const Access& access, Region& region) {
    if (access.kind != AccessKind::write) work_.clock.join(region.signals);
    const bool releases = has_fenced_ || access.ordering >= Ordering::release;
    const bool sets = access.kind == AccessKind::write || access.overwrites;
    if (access.kind == AccessKind::read || (!releases && !sets)) return;
    region.signals.join(work_.clock);
    if (releases) region.signals.add(work_.moment);
    if (releases && region.host_can_poll) work_.tells_host = true;
  }

  std::uint32_t origin_of(const Site& site, const Access& access) {
    Recent& recent = recent_[site.location % recent_.size()];
    if (recent.location == site.location) return recent.origin;
    recent.location = site.location;
    const auto [known, is_new] = origins_.try_emplace(site.location);
    if (is_new) {
      known->second = checks_.regions.origin_number({kernel_id_, site.location, {}}, [&] {
        Party first = party(site, access, 0);
        first.by.reset();
        return first;
      });
    }
    return recent.origin = known->second;
  }

  void add_to_history(const Access& access, Shape shape, std::uint32_t origin, Region& region) {
    Use use{.tick = work_.moment.tick,
            .chain = work_.moment.chain & 0xffffffU,
            .origin = origin,
            .stream = work_.stream};
    if (access.kind != AccessKind::read) use.flags |= Use::writes;
    if (access.ordering != Ordering::weak) use.flags |= Use::is_strong;
    for_each_run(shape, access, [&](unsigned /*lane*/, std::uint64_t address, std::uint64_t bytes) {
      region.history.add(use, address - region.base, bytes, work_.clock, conflicts_);
    });
  }

  void report_conflicts(const Site& site, const Access& access, Shape shape, const Region& region) {
    for (const History::Conflict& conflict : conflicts_) {
      findings_.add({"stream", site.location, conflict.earlier.origin}, [&] {
        const LaneMask lanes =
            shape.lanes & lanes_where([&](unsigned lane) {
              return region.base + conflict.offset - access.addresses[lane] < access.size;
            });
        Party later = party(site, access, first_lane(lanes != 0 ? lanes : shape.lanes));
        later.stream = work_.stream;
        return checks_.regions.explain(region, conflict, std::move(later));
      });
    }
    conflicts_.clear();
  }

  Checks& checks_;
  Work& work_;
  std::uint64_t kernel_id_;
  const bool finds_uninit_ = checks_.has(Check::uninit);
  const bool finds_races_ = checks_.has(Check::race);
  const bool finds_divergence_ = checks_.has(Check::sync);
  const bool finds_conflicts_ = checks_.has(Check::stream);
  bool has_fenced_ = false;

  const LaunchView* view_ = nullptr;
  LaunchFindings findings_;
  Repeats repeats_;
  FirstGuesses guesses_;
  std::optional<AccessJudge::Context> judging_;
  Flags flags_;
  std::vector<Label> shared_labels_;
  Label all_shared_;
  std::unordered_map<std::uint64_t, Block> blocks_;
  Block* last_block_ = nullptr;
  std::unique_ptr<RaceShadow> spare_shadow_;
  std::shared_ptr<Region> workspace_;
  std::unordered_map<const Region*, Buffer> buffers_;
  std::array<Recent, 256> recent_{};
  std::unordered_map<std::uint32_t, std::uint32_t> origins_;
  std::vector<History::Conflict> conflicts_;
};

}  // namespace

std::unique_ptr<Observer> make_kernel_checker(Checks& checks, Work& work, std::uint64_t kernel_id) {
  return std::make_unique<KernelChecker>(checks, work, kernel_id);
}

}  // namespace cujit::sim::check
