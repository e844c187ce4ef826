#include "sim/check/host/task_order.hpp"

#include <algorithm>
#include <utility>

#include "sim/exec/program.hpp"
#include "sim/machine/code/module.hpp"

namespace cujit::sim::check {

void find_primary(Work& work, const machine::Task& task) {
  const auto* launch = std::get_if<machine::KernelLaunch>(&task.operation);
  work.is_kernel = launch != nullptr;
  // Code for older targets has no way to wait, and never starts early.
  const bool may_overlap = launch != nullptr && launch->is_dependent &&
                           (task.stream || work.after.size() == 1) &&
                           launch->module->loaded().image().program().target >= 90;
  for (const auto& earlier : work.after) {
    if (may_overlap && earlier->is_kernel && earlier->stream == work.stream) work.primary = earlier;
  }
}

void follow_predecessors(Work& work) {
  if (work.primary != nullptr) work.early_clock = work.clock;
  const auto after = std::exchange(work.after, {});
  for (const auto& earlier : after) {
    work.clock.join(earlier->clock);
    if (work.early_clock)
      work.early_clock->join(earlier == work.primary ? earlier->before : earlier->clock);
  }
  if (!after.empty()) work.last_chain = after.front()->last_chain;
}

// With no `launch_dependents`, a dependent starts once all of its primary's blocks have ended.
// CUB relies on that for reads ahead of its wait.
void settle_dependency(Work& work, const AccessRoles& kernel) {
  work.launches_dependents = kernel.has(ir::Opcode::launch_dependents);
  if (work.primary && !work.primary->launches_dependents && kernel.has(ir::Opcode::await_primary))
    work.early_clock.reset();
}

void Chains::add(Work& work) {
  constexpr std::uint32_t most_tries = 16;
  const auto count = static_cast<std::uint32_t>(ends_.size());
  const auto fits = [&](std::uint32_t each) {
    return each < count && work.clock.follows({each, ends_[each]});
  };
  std::uint32_t chain = work.last_chain;
  for (std::uint32_t tries = std::min(count, most_tries); tries != 0 && !fits(chain); --tries)
    chain = last_tried_ = (last_tried_ + 1) % count;
  if (!fits(chain)) {
    chain = count;
    ends_.emplace_back();
  }
  work.last_chain = chain;
  work.moment = {chain, ends_[chain] = ++last_tick_};
}

}  // namespace cujit::sim::check
