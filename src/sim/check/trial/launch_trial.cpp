#include "sim/check/trial/launch_trial.hpp"

namespace cujit::sim::check {

Footprint& TrialShare::add_footprint(const std::shared_ptr<Region>& region, std::byte* host) {
  Footprint& footprint = footprints_.emplace_back(region, host, trial_.launch_.work, arena_);
  const std::lock_guard lock{trial_.mutex_};
  if (trial_.regions_.insert(region.get()).second) {
    region->history.prepare();
    region->written.prepare();
  }
  return footprint;
}

std::unique_ptr<Observer> LaunchTrial::make_observer() {
  const std::lock_guard lock{mutex_};
  return make_kernel_checker(launch_,
                             shares_.emplace_back(std::make_unique<TrialShare>(*this)).get());
}

void LaunchTrial::undo() {
  const auto for_each_footprint = [&](const auto& visit) {
    for (const auto& share : shares_) std::ranges::for_each(share->footprints_, visit);
  };
  std::vector<History::Conflict> conflicts;
  for_each_footprint([&](Footprint& footprint) { footprint.merge(conflicts); });
  for_each_footprint(&Footprint::restore_memory);
  for (Region* const region : regions_) region->history.forget(launch_.work.moment.tick);
  for_each_footprint(&Footprint::restore_shadows);
}

void LaunchTrial::end() {
  if (is_void) {
    undo();
    launch_.kernel.needs_one_thread = true;
  } else {
    for (const auto& share : shares_) std::ranges::for_each(share->footprints_, &Footprint::keep);
  }
  shares_.clear();
  launch_.work.is_on_trial = false;
}

}  // namespace cujit::sim::check
