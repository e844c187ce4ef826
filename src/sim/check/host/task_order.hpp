#pragma once

// Gives each task its clock and its moment.

#include <cstdint>
#include <vector>

#include "sim/check/kernel/access_roles.hpp"
#include "sim/check/work.hpp"
#include "sim/machine/work/scheduler.hpp"

namespace cujit::sim::check {

/// As a task is queued, once it has its `after` and its stream.
void find_primary(Work& work, const machine::Task& task);
/// As it starts.
void follow_predecessors(Work& work);
/// As a kernel is about to run.
void settle_dependency(Work& work, const AccessRoles& kernel);

class Chains {
 public:
  /// Continues the chain of the work before it if it can. Else it looks at only a few, in turn.
  void add(Work& work);

 private:
  std::vector<std::uint32_t> ends_;
  std::uint32_t last_tried_ = 0;
  std::uint32_t last_tick_ = 0;
};

}  // namespace cujit::sim::check
