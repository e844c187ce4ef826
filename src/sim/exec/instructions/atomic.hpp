#pragma once

#include <cstddef>

#include "sim/ir/opcode.hpp"
#include "sim/ptx/type.hpp"

namespace cujit::sim {

/// Updates each element of `to` with the one of `from`, atomically, as a bulk reduction does.
/// `flushes` is for sums of f32. `to` is aligned to an element.
void update_elements(ir::Update update, Type type, bool flushes, std::byte* to,
                     const std::byte* from, std::size_t bytes);

}  // namespace cujit::sim
