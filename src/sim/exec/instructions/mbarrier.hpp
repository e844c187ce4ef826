#pragma once

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

/// Emits an arrival of each thread at the mbarrier whose address is `operand`. If `is_extra`, the
/// arrival is not among those that the phase expects.
void emit_mbarrier_arrival(Decoder& decoder, std::size_t operand, Space space, bool is_extra);

/// Emits `mbarrier.complete_tx` of `bytes` on the mbarrier in shared memory at `operand`.
void emit_mbarrier_completion(Decoder& decoder, std::size_t operand, Slot bytes);

}  // namespace cujit::sim
