#pragma once

#include <cstdint>
#include <memory>

#include "sim/check/regions.hpp"
#include "sim/exec/observer.hpp"

namespace cujit::sim::check {

/// The checks of one launch that need to see each access: `uninit`, `race`, `sync` and `stream`.
/// `kernel_id` tells its kernel from every other of the process. It reports when the launch ends.
std::unique_ptr<Observer> make_kernel_checker(Checks& checks, Work& work, std::uint64_t kernel_id);

}  // namespace cujit::sim::check
