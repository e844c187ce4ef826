#pragma once

// Decoding that all the families that access memory share.

#include <optional>
#include <span>

#include "sim/exec/decoder.hpp"
#include "sim/exec/run/memory.hpp"

namespace cujit::sim {

/// `generic` if the instruction names none.
Space accept_space(Decoder& decoder);
/// The n of `.vn`, or 1.
unsigned accept_vector(Decoder& decoder);
Ordering accept_ordering(Decoder& decoder, Ordering otherwise);
Scope accept_scope(Decoder& decoder, Scope otherwise);
/// Takes the modifiers that only advise caches, and the policy at `operand` that one of them has.
void accept_cache_hints(Decoder& decoder, std::size_t operand);

/// Emits `handler` with the address at `operand`, whose base becomes operands[0], before `rest`.
Instruction& emit_access(Decoder& decoder, Handler handler, AccessMode mode, std::size_t operand,
                         std::span<const Slot> rest);

/// The whole address at `operand` as a row of 64 bits, for instructions with several addresses.
Slot address_row(Decoder& decoder, std::size_t operand, Space space);

}  // namespace cujit::sim
