#include "sim/check/kernel/cluster_checker.hpp"

namespace cujit::sim::check {
namespace {

bool needs_written(const Access& access) {
  return access.kind != AccessKind::write && !access.overwrites;
}

}  // namespace

LaunchState::LaunchState(const CheckedLaunch& launch, const LaunchView& of, TrialShare* trial)
    : view{of},
      finds_uninit{launch.checks.has(Check::uninit)},
      finds_races{launch.checks.has(Check::race)},
      finds_divergence{launch.checks.has(Check::sync)},
      is_dependent{finds_races && launch.work.early_clock},
      races{view, findings, launch.kernel.roles, launch.checks.has(Check::same_value)},
      global{launch, view, findings, trial} {
  for (const Extent& variable : view.shared_variables())
    shared_labels.push_back({variable.begin, variable.size, variable.name, "shared"});
  all_shared.size = shared_labels.back().base + shared_labels.back().size;
  async.emplace(AsyncChecker::Setting{{view, findings, launch.checks.regions, shared_labels},
                                      races.shape,
                                      static_cast<unsigned>(view.launch().block.volume()),
                                      all_shared.size,
                                      finds_races,
                                      finds_divergence,
                                      launch.kernel.roles.uses_async_proxy()});
}

ClusterChecker::Block::Block(LaunchState& launch, std::uint64_t own)
    : divergence{launch.view, launch.findings, own},
      written{launch.all_shared.size},
      values{launch.view, launch.findings} {
  if (launch.spare_shadows.empty()) {
    shadow = std::make_unique<SharedShadow>(launch.all_shared.size);
  } else {
    shadow = std::move(launch.spare_shadows.back());
    launch.spare_shadows.pop_back();
  }
  shadow->start(launch.races.shape.block_warps);
  if (!launch.finds_uninit) return;
  // What is in no variable of the program's is for the memory check to judge.
  std::uint64_t end = 0;
  for (const Label& variable : std::span{launch.shared_labels}.subspan(1)) {
    written.mark(end, variable.base - end);
    end = variable.base + variable.size;
  }
}

ClusterChecker::ClusterChecker(LaunchState& launch, std::uint32_t index)
    : async{*launch.async},
      launch_{launch},
      races_{launch.races, index},
      blocks_(launch.races.shape.blocks) {}

void ClusterChecker::block_begin(unsigned rank, std::uint64_t index) {
  blocks_[rank] = std::make_unique<Block>(launch_, index);
  ++live_blocks_;
}

bool ClusterChecker::block_end() {
  if (--live_blocks_ != 0) return false;
  for (const auto& block : blocks_) launch_.spare_shadows.push_back(std::move(block->shadow));
  return true;
}

void ClusterChecker::access(unsigned rank, const Site& site, const Access& access) {
  if (values(rank).is_following()) values(rank).access(site, access);
  if (access.space == Space::local) return;
  if (launch_.finds_divergence) blocks_[rank]->divergence.access(site);
  if (launch_.finds_races) {
    launch_.races.guesses.access(launch_.view, site, access);
    if (access.ordering != Ordering::weak)
      races_.synchronize(group_of(rank, site), site.location, access, rank_of(access.owner, rank));
  }
  if (access.space == Space::shared) return access_shared(rank, site, access);
  for (LaneMask left = site.lanes; left != 0;) {
    Buffer* const buffer =
        launch_.global.buffer_at(site.location, access.addresses[first_lane(left)]);
    const Shape shape = buffer != nullptr ? shape_of(left, access, *buffer->region) : Shape{};
    // The engine faults on a lane that is in no allocation.
    left &= (left - 1) & ~shape.lanes;
    if (shape.lanes != 0) access_global(rank, site, access, shape, *buffer);
  }
}

void ClusterChecker::access_shared(unsigned rank, const Site& site, const Access& access) {
  const unsigned owner = rank_of(access.owner, rank);
  WrittenBytes& written = blocks_[owner]->written;
  const Shape shape = shape_of(site.lanes, access, launch_.all_shared);
  for_each_lane(owner != rank && values(owner).is_following() ? shape.lanes : 0,
                [&](unsigned lane) {
                  values(owner).escape(access.kind, access.addresses[lane], access.size);
                });
  if (launch_.finds_uninit && !written.is_complete()) {
    LaneMask unwritten = 0;
    for_each_lane(needs_written(access) ? shape.lanes : 0, [&](unsigned lane) {
      if (!written.has_any(access.addresses[lane], access.size)) unwritten |= lane_bit[lane];
    });
    if (unwritten != 0) values(rank).read(site, access, unwritten, launch_.shared_labels);
    for_each_run(access.kind != AccessKind::read ? shape : Shape{}, access,
                 [&](unsigned /*lane*/, std::uint64_t address, std::uint64_t bytes) {
                   written.mark(address, bytes);
                 });
  }
  if (!launch_.finds_races) return;
  const unsigned warp = warp_of(rank, site);
  SharedShadow& shared = *blocks_[owner]->shadow;
  shared.note(warp, races_.order.now());
  races_.access(warp, site.location, access, shape,
                {shared.shadow(), launch_.shared_labels, owner, shared.aside_for(warp)});
}

void ClusterChecker::access_global(unsigned rank, const Site& site, const Access& access,
                                   Shape shape, Buffer& buffer) {
  const unsigned warp = warp_of(rank, site);
  if (launch_.finds_races)
    races_.access(warp, site.location, access, shape, {buffer.shadow, buffer.label()});
  if (launch_.finds_uninit && needs_written(access)) {
    const LaneMask unwritten = launch_.global.unwritten(buffer, access, shape.lanes);
    if (unwritten != 0) values(rank).read(site, access, unwritten, buffer.label());
  }
  launch_.global.add(buffer, site, access, shape, is_early(warp, shape.lanes));
}

void ClusterChecker::fence(unsigned rank, const Site& site, Ordering ordering, Scope scope) {
  if (ordering != Ordering::acquire) launch_.global.fence(scope);
  if (launch_.finds_races) races_.fence(group_of(rank, site), site.location, ordering, scope);
}

void ClusterChecker::barrier_arrive(unsigned rank, const Site& site, unsigned barrier,
                                    unsigned threads, bool is_aligned) {
  if (launch_.finds_divergence)
    blocks_[rank]->divergence.barrier_arrive(site, barrier, threads, is_aligned);
  if (launch_.finds_races && threads != 0) races_.order.arrive(warp_of(rank, site), barrier);
}

void ClusterChecker::barrier_release(unsigned rank, unsigned barrier, std::uint32_t warps) {
  if (launch_.finds_divergence) blocks_[rank]->divergence.barrier_release(barrier);
  if (launch_.finds_races && races_.order.release(rank, barrier, warps))
    blocks_[rank]->shadow->clear();
}

void ClusterChecker::warp_operation(unsigned rank, const Site& site, const LaneMask* members,
                                    bool orders_memory) {
  if (launch_.finds_divergence) blocks_[rank]->divergence.warp_operation(site, members);
  Site part = site;
  for (LaneMask left = launch_.finds_races ? site.lanes : 0; left != 0; left &= ~part.lanes) {
    part.lanes = left & (members[first_lane(left)] | lane_bit[first_lane(left)]);
    races_.order.meet(group_of(rank, part), orders_memory);
  }
}

void ClusterChecker::shuffle(unsigned rank, const Site& site, const LaneMask* members,
                             const std::uint32_t* origins) {
  if (launch_.finds_divergence) blocks_[rank]->divergence.shuffle(site, members, origins);
  values(rank).shuffle(site, origins);
}

void ClusterChecker::exit(unsigned rank, const Site& site) {
  // Threads that have exited count as having arrived.
  if (launch_.finds_races && blocks_.size() > 1)
    races_.order.arrive(races_.phases(rank, PhaseBarrier::of_cluster), group_of(rank, site));
  blocks_[rank]->divergence.exit(site);
  if (blocks_[rank]->divergence.live(site.warp) == 0) blocks_[rank]->shadow->retire(site.warp);
}

void ClusterChecker::phase_init(unsigned rank, const Site& site, PhaseBarrier barrier) {
  races_.initialize(group_of(rank, site), site.location, rank_of(barrier.block, rank),
                    barrier.address);
}

void ClusterChecker::phase_arrive(unsigned rank, const Site& site, PhaseBarrier barrier,
                                  Ordering ordering) {
  const Group group = group_of(rank, site);
  auto& phases = races_.use(group, site.location, rank_of(barrier.block, rank), barrier.address,
                            launch_.shared_labels);
  if (ordering >= Ordering::release) return races_.order.arrive(phases, group);
  races_.order.arrive_relaxed(phases, group);
}

void ClusterChecker::phase_complete(unsigned rank, std::uint32_t address) {
  auto& phases = races_.phases(rank, address);
  races_.order.complete(phases);
  if (blocks_.size() == 1) blocks_[0]->shadow->complete(&phases, phases.completed.warps);
}

void ClusterChecker::phase_wait(unsigned rank, const Site& site, PhaseBarrier barrier) {
  const Group group = group_of(rank, site);
  const auto& phases = races_.use(group, site.location, rank_of(barrier.block, rank),
                                  barrier.address, launch_.shared_labels);
  races_.order.wait(phases, group);
  if (group.is_whole) blocks_[rank]->shadow->pass(&phases, site.warp);
}

template <class Visit>
void ClusterChecker::for_each_range(unsigned rank, const Site& site, const AsyncAccess& access,
                                    const Visit& visit) {
  const unsigned owner = rank_of(access.owner, rank);
  SharedShadow& shared = *blocks_[owner]->shadow;
  for (AsyncAccess::Range range : access.ranges) {
    for (const std::uint64_t end = range.address + range.bytes; range.address < end;
         range.address += range.bytes) {
      Buffer* const buffer = access.space != Space::shared
                                 ? launch_.global.buffer_at(site.location, range.address)
                                 : nullptr;
      const Label& memory = buffer != nullptr ? *buffer->region : launch_.all_shared;
      if (range.address - memory.base >= memory.size ||
          (buffer == nullptr && access.space != Space::shared))
        break;
      range.bytes =
          static_cast<std::uint32_t>(std::min(end, memory.base + memory.size) - range.address);
      visit(range,
            buffer != nullptr ? Target{buffer->shadow, buffer->label()}
                              : Target{shared.shadow(), launch_.shared_labels, owner,
                                       shared.aside_for(warp_of(rank, site))},
            buffer);
    }
  }
}

// A tile may take in rows that nothing wrote, so it is reported only if that goes for all of it.
void ClusterChecker::async_issue(unsigned rank, const Site& site, const AsyncAccess& access) {
  const unsigned warp = warp_of(rank, site);
  bool is_written = !launch_.finds_uninit || access.kind == AccessKind::write;
  std::span<const Label> labels;
  for_each_range(
      rank, site, access,
      [&](const AsyncAccess::Range& range, const Target& target, Buffer* buffer) {
        if (labels.empty()) labels = target.labels;
        if (launch_.finds_races) races_.issue(warp, site.location, access, range, target);
        if (buffer != nullptr) {
          is_written =
              is_written || launch_.global.has_any_written(*buffer, range.address, range.bytes);
          return launch_.global.add(*buffer, site, access.kind, range,
                                    is_early(warp, lane_bit[range.lane]));
        }
        values(target.owner).escape(access.kind, range.address, range.bytes);
        WrittenBytes& written = blocks_[target.owner]->written;
        for (unsigned offset = 0; !is_written && offset < range.bytes; offset += 64)
          is_written = written.has_any(range.address + offset, std::min(range.bytes - offset, 64U));
        if (launch_.finds_uninit && access.kind != AccessKind::read)
          written.mark(range.address, range.bytes);
      });
  if (is_written || labels.empty()) return;
  values(rank).report(site, access.kind, 0, access.ranges.front().lane,
                      access.ranges.front().address, labels);
}

void ClusterChecker::finish(unsigned rank, unsigned warp, const Site& site,
                            const AsyncAccess& access) {
  if (access.space == Space::shared)
    blocks_[rank_of(access.owner, rank)]->shadow->note(warp, races_.order.now());
  for_each_range(rank, site, access,
                 [&](const AsyncAccess::Range& range, const Target& target, Buffer* /*buffer*/) {
                   races_.finish(warp, site.location, access, range, target.shadow);
                 });
}

void ClusterChecker::async_wait(unsigned rank, const Site& site, const AsyncAccess& access) {
  finish(rank, warp_of(rank, site), site, access);
}

void ClusterChecker::async_signal(unsigned rank, const Site& site, const AsyncAccess& access,
                                  PhaseBarrier barrier) {
  auto& phases = races_.phases(rank_of(barrier.block, rank), barrier.address);
  const unsigned agent = races_.order.agent_of(phases);
  finish(rank, agent, site, access);
  if (launch_.is_dependent && !is_early(warp_of(rank, site), site.lanes))
    races_.pass_dependency({agent, 1});
  races_.order.signal(phases);
}

}  // namespace cujit::sim::check
