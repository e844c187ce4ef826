// barrier.cluster, mapa and getctarank.

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

void decode_mapping(Decoder& decoder) {
  decoder.accept("shared::cluster");
  const Type type = decoder.type_among({Type::u32, Type::u64});
  if (decoder.opcode() == "mapa")
    return decoder.emit_as_written({Opcode::map_to_block, type}, {type, type, Type::u32});
  decoder.emit_as_written({Opcode::rank_of_address, type}, {Type::u32, type});
}

}  // namespace

void decode_cluster_barrier(Decoder& decoder) {
  const bool waits = decoder.require_one_of({"arrive", "wait"}) == 1;
  const AccessMode mode{
      .scope = Scope::cluster,
      .ordering = accept_ordering(decoder, waits ? Ordering::acquire : Ordering::release)};
  decoder.emit({.opcode = waits ? Opcode::wait_in_cluster : Opcode::arrive_in_cluster,
                .flags = flag_if(decoder.accept("aligned"), is_aligned),
                .access = mode},
               {}, {});
}

void register_clusters(OpcodeTable& table) { table.add({"mapa", "getctarank"}, decode_mapping); }

}  // namespace cujit::sim::ir
