#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/ir/program.hpp"

namespace cujit::sim::check {

/// Some threads skipped the instruction at `skipped`, and went on to an access at `access`. If they
/// may have done so within a device function, inlined or not, that they left before the access,
/// this gives the locations in it that they share with the other threads on their way out.
std::optional<std::vector<std::uint32_t>> way_out_of_function(const ir::Program& program,
                                                              std::uint32_t skipped,
                                                              std::uint32_t access);

}  // namespace cujit::sim::check
