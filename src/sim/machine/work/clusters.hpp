#pragma once

#include <optional>

#include "sim/machine/code/module.hpp"

namespace cujit::sim::machine {

/// The most blocks that the device gives one cluster of this kernel.
unsigned largest_cluster(const Function& function);

/// The shape of a launch's clusters, if it has any: `given` by its attribute, unless that is all
/// zeros, or else the kernel's own. Fails if it does not suit the kernel, the device or the grid.
std::optional<Dim3> cluster_shape(const Function& function, Dim3 grid, Dim3 given);

/// The same, but it also fails if the kernel needs a shape and has none.
std::optional<Dim3> final_cluster_shape(const Function& function, Dim3 grid, Dim3 given);

}  // namespace cujit::sim::machine
