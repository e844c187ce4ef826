#pragma once

#include "sim/exec/decoder.hpp"

namespace cujit::sim {

/// `wmma.mma`, after its `.mma`.
void decode_wmma_product(Decoder& decoder);

/// Takes `.sync` and `.aligned`, which every matrix instruction has.
void accept_sync_aligned(Decoder& decoder);

}  // namespace cujit::sim
