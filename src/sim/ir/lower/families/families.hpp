#pragma once

// A family lowers some of PTX's opcodes.

#include <optional>

#include "sim/ir/lower/decoder.hpp"

namespace cujit::sim::ir {

void register_async_copy(OpcodeTable& table);
void register_atomics(OpcodeTable& table);
void register_barriers(OpcodeTable& table);
void register_bits(OpcodeTable& table);
void register_calls(OpcodeTable& table);
void register_clusters(OpcodeTable& table);
void register_compare(OpcodeTable& table);
void register_control(OpcodeTable& table);
void register_convert(OpcodeTable& table);
void register_floats(OpcodeTable& table);
void register_integers(OpcodeTable& table);
void register_load_store(OpcodeTable& table);
void register_logic(OpcodeTable& table);
void register_matrices(OpcodeTable& table);
void register_mbarrier(OpcodeTable& table);
void register_move(OpcodeTable& table);
void register_textures(OpcodeTable& table);
void register_tensor_maps(OpcodeTable& table);
void register_video(OpcodeTable& table);
void register_warp_operations(OpcodeTable& table);
void register_warpgroup(OpcodeTable& table);

/// `add` and the other opcodes that take both integers and floats, once `type` is known as a float.
void decode_float(Decoder& decoder, Opcode opcode, Type type);

// The rest of an instruction whose opcode is another family's.
void decode_bulk_copy(Decoder& decoder);
void decode_async_store(Decoder& decoder);
void decode_cluster_barrier(Decoder& decoder);
void decode_proxy_fence(Decoder& decoder);

/// Takes `.rn`, `.rz`, `.rm` or `.rp`.
std::optional<Rounding> accept_rounding(Decoder& decoder);

/// Refuses what is no f16, bf16, f32 or f64, nor a pair of them.
void require_arithmetic_float(const Decoder& decoder, Type type);
/// Refuses what is no integer of 16 to 64 bits.
void require_integer(const Decoder& decoder, Type type);

/// Element `index` of an f16 or bf16 value, packed or not, as an f32.
Value widened(Decoder& decoder, Value source, Type type, unsigned index = 0);

}  // namespace cujit::sim::ir
