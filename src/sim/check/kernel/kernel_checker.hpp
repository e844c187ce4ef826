#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "sim/check/kernel/access_roles.hpp"
#include "sim/check/regions.hpp"
#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

class TrialShare;

/// What the checks know of a kernel from one launch to the next.
struct KernelNotes {
  KernelNotes(Regions& regions, const ir::Program& program, const KernelInfo& kernel)
      : roles{program, program.plans[kernel.index].function},
        first_origin{regions.reserve_origins(program.locations.size())} {}

  const AccessRoles roles;
  const std::uint32_t first_origin;
  std::atomic<bool> needs_one_thread = false;  ///< A trial of it was void.
};

struct CheckedLaunch {
  Checks& checks;
  Work& work;
  KernelNotes& kernel;
};

/// The checks of one launch that need to see each access: `uninit`, `race`, `sync` and `stream`.
/// It reports when the launch ends; but with a `trial`, it throws Mistrial for any finding.
std::unique_ptr<Observer> make_kernel_checker(const CheckedLaunch& launch,
                                              TrialShare* trial = nullptr);

}  // namespace cujit::sim::check
