// bar, barrier, membar and fence.

#include <array>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

BarrierAction accept_action(Decoder& decoder) {
  if (decoder.accept("sync")) return BarrierAction::sync;
  if (decoder.accept("arrive")) return BarrierAction::arrive;
  const bool reduces = decoder.accept("red");
  const auto reduction = decoder.accept_one_of({"popc", "and", "or"});
  if (!reduces || !reduction) decoder.malformed("it needs .sync, .arrive or .red and an operation");
  return std::array{BarrierAction::count, BarrierAction::all, BarrierAction::any}[*reduction];
}

void decode_barrier(Decoder& decoder) {
  if (decoder.accept("cluster")) return decode_cluster_barrier(decoder);
  if (decoder.accept("warp")) {
    if (!decoder.accept("sync")) decoder.malformed(".sync is missing");
    return void(decoder.emit({Opcode::sync_warp}, {}, {decoder.source(0, Type::b32)}));
  }
  decoder.accept("cta");
  const std::uint32_t flags =
      flag_if(decoder.accept("aligned") || decoder.opcode() == "bar", is_aligned);
  const BarrierAction action = accept_action(decoder);
  const bool reduces = action >= BarrierAction::count;
  Values results;
  // The barrier, the thread count or 0, and a predicate to reduce.
  Values operands{{}, {}, always.negated()};
  std::size_t next = 0;
  if (reduces) {
    const Type type = decoder.type();
    if (type != (action == BarrierAction::count ? Type::u32 : Type::pred))
      decoder.malformed("wrong type");
    results = {decoder.destination(next++, type)};
  }
  operands[0] = decoder.source(next++, Type::u32);
  if (decoder.operand_count() > next + (reduces ? 1 : 0)) {
    operands[1] = decoder.source(next++, Type::u32);
  }
  if (reduces) operands[2] = decoder.source(next, Type::pred);
  decoder.emit({Opcode::barrier, Type::u32, flags, variant_of(action)}, results, operands);
}

void decode_fence(Decoder& decoder) {
  if (decoder.accept("proxy")) return decode_proxy_fence(decoder);
  decoder.accept("mbarrier_init");
  decoder.accept_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const Ordering usual = decoder.opcode() == "membar" ? Ordering::seq_cst : Ordering::acq_rel;
  const AccessMode mode{.scope = accept_scope(decoder, Scope::system),
                        .ordering = accept_ordering(decoder, usual)};
  decoder.emit({.opcode = Opcode::fence, .access = mode}, {}, {});
}

}  // namespace

void register_barriers(OpcodeTable& table) {
  table.add({"bar", "barrier"}, decode_barrier);
  table.add({"membar", "fence"}, decode_fence);
}

}  // namespace cujit::sim::ir
