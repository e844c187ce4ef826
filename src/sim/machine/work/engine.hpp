#pragma once

#include "sim/exec/launch.hpp"

namespace cujit::sim::machine {

/// The process's native engine, or null if kernels are only to be interpreted.
NativeEngine* chosen_engine();

}  // namespace cujit::sim::machine
