#pragma once

#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

/// Emits `action` on the mbarrier whose address is `operand`.
void emit_mbarrier(Decoder& decoder, MbarrierAction action, AccessMode mode, std::size_t operand,
                   Value argument, std::optional<Value> result = {});

}  // namespace cujit::sim::ir
