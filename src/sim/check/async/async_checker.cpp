#include "sim/check/async/async_checker.hpp"

#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {
namespace {

/// Apart from the keys of phase barriers.
std::uint64_t key_of_named(unsigned rank, unsigned barrier) {
  return (std::uint64_t{rank} + 64) << 32U | barrier;
}

bool is_mbarrier(PhaseBarrier barrier) { return barrier.address < PhaseBarrier::of_warpgroup; }

/// The shared side of a copy that involves two blocks.
bool is_between_blocks(const AsyncAccess& access) {
  return access.space == Space::shared && (access.owner != own_block || access.is_sent_away);
}

BlockLives::Visit visit_by(const Site& site, const AsyncAccess& access) {
  return {site, access.kind == AccessKind::read ? "asynchronous read" : "asynchronous write",
          access.ranges.front().address};
}

}  // namespace

AsyncChecker::AsyncChecker(Setting& setting)
    : setting_{setting}, in_flight_{setting.hazards}, counts_{setting.hazards} {
  const ClusterShape& shape = setting.shape;
  if (!setting.finds_races || (!setting.uses_async_proxy && shape.blocks == 1)) return;
  clocks_.emplace(shape.warps());
  if (setting.uses_async_proxy)
    proxies_.emplace(setting.hazards, shape.blocks, setting.shared_bytes);
  if (shape.blocks > 1)
    lives_.emplace(setting.hazards, *clocks_, shape.blocks, shape.block_warps,
                   setting.block_threads);
}

std::uint64_t AsyncChecker::key_of(PhaseBarrier barrier) const {
  const bool is_of_all = barrier.address == PhaseBarrier::of_cluster;
  return std::uint64_t{is_of_all ? 0 : rank_of(barrier.block, 0)} << 32U | barrier.address;
}

void AsyncChecker::follow_access(unsigned rank, const Site& site, const Access& access) {
  const unsigned warp = warp_of(rank, site);
  if (access.space == Space::shared) {
    const unsigned owner = rank_of(access.owner, rank);
    if (proxies_ && access.kind != AccessKind::read)
      proxies_->write(owner, site, access, clocks_->now(warp));
    if (lives_ && owner != rank) {
      constexpr std::array actions{"read", "write", "atomic"};
      lives_->visit(owner, warp,
                    {site, actions[static_cast<std::size_t>(access.kind)],
                     access.addresses[first_lane(site.lanes)]});
    }
  }
  if (access.ordering != Ordering::weak) clocks_->use_flag(warp, access);
}

void AsyncChecker::fence(unsigned rank, const Site& site) {
  if (clocks_) clocks_->fence(warp_of(rank, site));
}

void AsyncChecker::proxy_fence(unsigned rank, const Site& site) {
  if (clocks_) clocks_->proxy_fence(warp_of(rank, site));
}

void AsyncChecker::barrier_arrive(unsigned rank, const Site& site, unsigned barrier) {
  if (clocks_) clocks_->arrive(warp_of(rank, site), key_of_named(rank, barrier));
}

void AsyncChecker::barrier_release(unsigned rank, unsigned barrier, std::uint32_t warps) {
  if (!clocks_) return;
  const std::uint64_t key = key_of_named(rank, barrier);
  clocks_->complete(key);
  for_each_lane(
      warps, [&](unsigned warp) { clocks_->wait(rank * setting_.shape.block_warps + warp, key); });
}

void AsyncChecker::exit(unsigned rank, const Site& site) {
  if (!lives_) return;
  // Threads that have exited count as having arrived.
  clocks_->arrive(warp_of(rank, site), key_of({site.block, PhaseBarrier::of_cluster}));
  lives_->exit(rank, site);
}

void AsyncChecker::phase_init(unsigned /*rank*/, const Site& site, PhaseBarrier barrier) {
  if (setting_.finds_counts) counts_.initialize(key_of(barrier), site);
}

void AsyncChecker::phase_arrive(unsigned rank, const Site& site, PhaseBarrier barrier) {
  if (setting_.finds_counts) counts_.arrive(key_of(barrier), site);
  if (!clocks_) return;
  if (lives_ && is_mbarrier(barrier) && barrier.block != site.block) {
    lives_->visit(rank_of(barrier.block, rank), warp_of(rank, site),
                  {site, "arrival", barrier.address});
  }
  clocks_->arrive(warp_of(rank, site), key_of(barrier));
}

void AsyncChecker::phase_complete(PhaseBarrier barrier) {
  if (setting_.finds_counts) counts_.complete(key_of(barrier));
  if (clocks_) clocks_->complete(key_of(barrier));
}

void AsyncChecker::phase_wait(unsigned rank, const Site& site, PhaseBarrier barrier) {
  if (setting_.finds_counts) counts_.wait(key_of(barrier), site, barrier.address);
  if (clocks_) clocks_->wait(warp_of(rank, site), key_of(barrier));
}

void AsyncChecker::endless_wait(unsigned /*rank*/, const Site& site, PhaseBarrier barrier,
                                const std::string& need) {
  if (setting_.finds_counts) counts_.endless_wait(key_of(barrier), site, barrier.address, need);
}

void AsyncChecker::async_issue(unsigned rank, const Site& site, const AsyncAccess& access) {
  if (!setting_.finds_races || access.ranges.empty()) return;
  in_flight_.issue(site, access);
  if (!clocks_ || access.space != Space::shared) return;
  const unsigned owner = rank_of(access.owner, rank);
  if (proxies_) proxies_->issue(owner, site, access, clocks_->of(warp_of(rank, site)));
  if (lives_ && is_between_blocks(access))
    lives_->begin_copy(owner, warp_of(rank, site), visit_by(site, access));
}

void AsyncChecker::async_wait(unsigned /*rank*/, const Site& site, const AsyncAccess& access) {
  in_flight_.end(site, access);
}

void AsyncChecker::async_signal(unsigned rank, const Site& site, const AsyncAccess& access,
                                PhaseBarrier barrier) {
  in_flight_.end(site, access);
  if (setting_.finds_counts) counts_.signal(key_of(barrier), site);
  if (!lives_ || access.ranges.empty() || !is_between_blocks(access)) return;
  lives_->end_copy(rank_of(access.owner, rank), visit_by(site, access),
                   clocks_->signal(key_of(barrier)));
}

void AsyncChecker::tensor_map(unsigned /*rank*/, const Site& site, TensorMapEvent event,
                              std::uint64_t address) {
  if (proxies_) proxies_->tensor_map(site, event, address);
}

}  // namespace cujit::sim::check
