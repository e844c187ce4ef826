#pragma once

// Lowering that all the families that access memory share.

#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

/// `generic` if the instruction names none.
Space accept_space(Decoder& decoder);
/// The same, for an instruction that tells `.shared::cluster` from `.shared::cta`.
AccessMode accept_mode(Decoder& decoder);
/// The n of `.vn`, or 1.
unsigned accept_vector(Decoder& decoder);
Ordering accept_ordering(Decoder& decoder, Ordering otherwise);
Scope accept_scope(Decoder& decoder, Scope otherwise);
/// Takes the modifiers that only advise caches, and the policy at `operand` that one of them has.
void accept_cache_hints(Decoder& decoder, std::size_t operand);

/// Emits `operation` with the address at `operand`, whose base comes before the other `sources`.
Instruction& emit_access(Decoder& decoder, Operation operation, std::size_t operand,
                         const Values& results, Values sources);

/// The whole address at `operand` in 64 bits, for instructions with several addresses.
Value whole_address(Decoder& decoder, const ptx::Operand& operand, Space space);
inline Value whole_address(Decoder& decoder, std::size_t operand, Space space) {
  return whole_address(decoder, decoder.operand(operand), space);
}

}  // namespace cujit::sim::ir
