#pragma once

#include <cstdint>
#include <unordered_map>

#include "sim/check/regions.hpp"

namespace cujit::sim::check {

/// Reports the memory and handles that the program still holds. `makers` is by object id.
/// Needs the machine's lock.
void report_leaks(Checks& checks, const std::unordered_map<std::uint64_t, HostStack>& makers);

}  // namespace cujit::sim::check
