// Barriers in shared memory.

#include <array>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/families/mbarrier.hpp"

namespace cujit::sim::ir {
namespace {

void decode_mbarrier(Decoder& decoder) {
  using enum MbarrierAction;
  const AccessMode named = accept_mode(decoder);
  if (decoder.type() != Type::b64) decoder.malformed("its type must be .b64");
  const auto mode = [&](Ordering usual) {
    return AccessMode{.space = named.space,
                      .scope = accept_scope(decoder, Scope::block),
                      .ordering = accept_ordering(decoder, usual),
                      .is_of_cluster = named.is_of_cluster};
  };

  if (const auto drops = decoder.accept_one_of({"arrive", "arrive_drop"})) {
    AccessMode arriving = mode(Ordering::release);
    arriving.extra = decoder.accept("noComplete") ? 1 : 0;
    const std::array actions{arrive, arrive_drop, arrive_expect, drop_expect};
    emit_mbarrier(
        decoder, actions[*drops + (decoder.accept("expect_tx") ? 2 : 0)], arriving, 1,
        decoder.operand_count() > 2 ? decoder.source(2, Type::u32) : Value::constant(1, Type::u32),
        decoder.destination(0, Type::b64));
  } else if (const auto tries = decoder.accept_one_of({"test_wait", "try_wait"})) {
    const bool by_parity = decoder.accept("parity");
    if (*tries == 1 && decoder.operand_count() > 3) decoder.source(3, Type::u32);
    emit_mbarrier(decoder, by_parity ? test_parity : test, mode(Ordering::acquire), 1,
                  decoder.source(2, by_parity ? Type::u32 : Type::b64),
                  decoder.destination(0, Type::pred));
  } else if (const auto action = decoder.accept_one_of({"init", "expect_tx", "complete_tx"})) {
    emit_mbarrier(decoder, std::array{init, expect, complete}[*action], mode(Ordering::relaxed), 0,
                  decoder.source(1, Type::u32));
  } else if (decoder.accept("inval")) {
    emit_mbarrier(decoder, inval, mode(Ordering::relaxed), 0, {});
  } else if (decoder.accept("pending_count")) {
    decoder.emit_as_written({Opcode::pending_count, Type::b64}, {Type::u32, Type::b64});
  } else {
    decoder.unsupported();
  }
}

}  // namespace

void emit_mbarrier(Decoder& decoder, MbarrierAction action, AccessMode mode, std::size_t operand,
                   Value argument, std::optional<Value> result) {
  mode.kind = AccessKind::atomic;
  mode.overwrites = true;
  mode.size = 8;
  emit_access(decoder,
              {.opcode = Opcode::mbarrier,
               .type = Type::b64,
               .variant = variant_of(action),
               .access = mode},
              operand, {result ? *result : decoder.temporary(Type::b64)}, {argument});
}

void register_mbarrier(OpcodeTable& table) { table.add("mbarrier", decode_mbarrier); }

}  // namespace cujit::sim::ir
