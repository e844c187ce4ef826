#include "sim/check/kernel/kernel_checker.hpp"

#include <optional>
#include <unordered_map>

#include "sim/check/kernel/cluster_checker.hpp"
#include "sim/check/kernel/early_use.hpp"

namespace cujit::sim::check {
namespace {

/// Hands each call to the checker of its block's cluster.
class KernelChecker final : public Observer {
 public:
  KernelChecker(const CheckedLaunch& launch, TrialShare* trial) : launch_{launch}, trial_{trial} {}

  void launch_begin(const LaunchView& view) override { state_.emplace(launch_, view, trial_); }

  void launch_end() override {
    state_->races.guesses.withdraw_from(state_->findings);
    state_->findings.flush(launch_.checks.reporter);
  }

  void block_begin(std::uint64_t index) override {
    const auto [cluster, rank] = state_->races.shape.place_of(index);
    clusters_.try_emplace(cluster, *state_, cluster).first->second.block_begin(rank, index);
    // Clusters that wait for each other need an order.
    if (trial_ != nullptr && clusters_.size() > 1) throw Mistrial{};
  }

  void block_end(std::uint64_t index) override {
    if (!at(index).cluster->block_end()) return;
    clusters_.erase(state_->races.shape.place_of(index).cluster);
    last_ = {};
    if (trial_ == nullptr) return;
    trial_->check_in();
    state_->races.guesses.withdraw_from(state_->findings);
    if (!state_->findings.is_empty()) throw Mistrial{};
    state_->global.merge();
  }

  void access(const Site& site, const Access& access) override {
    pass(&ClusterChecker::access, site, access);
    if (access.space != Space::local) pass_async(&AsyncChecker::access, site, access);
  }
  void fence(const Site& site, Ordering ordering, Scope scope) override {
    pass(&ClusterChecker::fence, site, ordering, scope);
    pass_async(&AsyncChecker::fence, site);
  }
  void barrier_arrive(const Site& site, unsigned barrier, unsigned threads, bool /*waits*/,
                      bool is_aligned) override {
    pass(&ClusterChecker::barrier_arrive, site, barrier, threads, is_aligned);
    pass_async(&AsyncChecker::barrier_arrive, site, barrier);
  }
  void barrier_release(std::uint64_t index, unsigned barrier, std::uint32_t warps) override {
    const Place& place = at(index);
    place.cluster->barrier_release(place.rank, barrier, warps);
    place.cluster->async.barrier_release(place.rank, barrier, warps);
  }
  void warp_operation(const Site& site, const LaneMask* members, bool orders_memory) override {
    pass(&ClusterChecker::warp_operation, site, members, orders_memory);
  }
  void shuffle(const Site& site, const LaneMask* members, const std::uint32_t* origins) override {
    pass(&ClusterChecker::shuffle, site, members, origins);
  }
  void exit(const Site& site) override {
    pass(&ClusterChecker::exit, site);
    pass_async(&AsyncChecker::exit, site);
  }
  bool step(const Site& site, const Instruction& instruction, const Lanes& lanes) override {
    const Place& place = at(site.block);
    return place.cluster->values(place.rank).step(site, instruction, lanes);
  }

  void phase_init(const Site& site, PhaseBarrier barrier) override {
    if (state_->finds_races) pass(&ClusterChecker::phase_init, site, barrier);
    pass_async(&AsyncChecker::phase_init, site, barrier);
  }
  void phase_arrive(const Site& site, PhaseBarrier barrier, Ordering ordering) override {
    if (state_->finds_races) pass(&ClusterChecker::phase_arrive, site, barrier, ordering);
    pass_async(&AsyncChecker::phase_arrive, site, barrier);
  }
  void phase_complete(PhaseBarrier barrier) override {
    const Place& place = at(barrier.block);
    if (state_->finds_races) place.cluster->phase_complete(place.rank, barrier.address);
    place.cluster->async.phase_complete(barrier);
  }
  void phase_wait(const Site& site, PhaseBarrier barrier) override {
    if (state_->finds_races) pass(&ClusterChecker::phase_wait, site, barrier);
    pass_async(&AsyncChecker::phase_wait, site, barrier);
  }
  void async_issue(const Site& site, const AsyncAccess& access) override {
    pass(&ClusterChecker::async_issue, site, access);
    pass_async(&AsyncChecker::async_issue, site, access);
  }
  void async_wait(const Site& site, const AsyncAccess& access) override {
    if (state_->finds_races) pass(&ClusterChecker::async_wait, site, access);
    pass_async(&AsyncChecker::async_wait, site, access);
  }
  void async_signal(const Site& site, const AsyncAccess& access, PhaseBarrier barrier) override {
    if (state_->finds_races) pass(&ClusterChecker::async_signal, site, access, barrier);
    pass_async(&AsyncChecker::async_signal, site, access, barrier);
  }
  void proxy_fence(const Site& site) override { pass_async(&AsyncChecker::proxy_fence, site); }
  void tensor_map(const Site& site, TensorMapEvent event, std::uint64_t address) override {
    pass_async(&AsyncChecker::tensor_map, site, event, address);
  }
  void endless_wait(const Site& site, PhaseBarrier barrier, const std::string& need) override {
    pass_async(&AsyncChecker::endless_wait, site, barrier, need);
  }
  void early_use(const Site& site, EarlyUse use, const Site& issue) override {
    if (state_->finds_races) report_early_use(state_->view, state_->findings, site, use, issue);
  }
  void dependency_wait(const Site& site) override {
    if (state_->is_dependent) pass(&ClusterChecker::dependency_wait, site);
  }

 private:
  struct Place {
    std::uint64_t block = own_block;
    ClusterChecker* cluster = nullptr;
    unsigned rank = 0;
  };

  const Place& at(std::uint64_t block) {
    if (last_.block == block) return last_;
    const auto [cluster, rank] = state_->races.shape.place_of(block);
    return last_ = {block, &clusters_.at(cluster), rank};
  }

  template <class Call, class... Arguments>
  void pass(Call call, const Site& site, const Arguments&... arguments) {
    const Place& place = at(site.block);
    (place.cluster->*call)(place.rank, site, arguments...);
  }

  template <class Call, class... Arguments>
  void pass_async(Call call, const Site& site, const Arguments&... arguments) {
    const Place& place = at(site.block);
    (place.cluster->async.*call)(place.rank, site, arguments...);
  }

  CheckedLaunch launch_;
  TrialShare* trial_;
  std::optional<LaunchState> state_;
  std::unordered_map<std::uint32_t, ClusterChecker> clusters_;
  Place last_;
};

}  // namespace

std::unique_ptr<Observer> make_kernel_checker(const CheckedLaunch& launch, TrialShare* trial) {
  return std::make_unique<KernelChecker>(launch, trial);
}

}  // namespace cujit::sim::check
