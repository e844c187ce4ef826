#pragma once

#include "sim/check/settings.hpp"

namespace cujit::sim::machine {
class MachineObserver;
}

namespace cujit::sim::check {

/// Makes the process's one checker. It lasts to the end, when it looks for leaks.
machine::MachineObserver& start_checker(const Settings& settings);

}  // namespace cujit::sim::check
