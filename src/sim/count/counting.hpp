#pragma once

#include "sim/machine/observer.hpp"

namespace cujit::sim::count {

/// Puts coverage and counters into the run's ledger. It must come before the checker.
machine::MachineObserver& counting_observer();

}  // namespace cujit::sim::count
