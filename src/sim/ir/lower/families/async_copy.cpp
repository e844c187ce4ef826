// cp.async, and the groups by which it and bulk stores are waited for.

#include <algorithm>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/families/mbarrier.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

/// The optional fourth operand is a count of bytes to read, or a predicate to read none.
Value bytes_to_read(Decoder& decoder, std::uint32_t size, bool is_given) {
  if (!is_given) return Value::constant(size, Type::u32);
  const Binding* const named = decoder.function().find_local(decoder.operand(3).name);
  if (named == nullptr || named->variable == nullptr || named->variable->type != Type::pred) {
    return decoder.source(3, Type::u32);
  }
  return decoder.compute({Opcode::select}, Type::u32,
                         {{}, Value::constant(size, Type::u32), decoder.source(3, Type::pred)});
}

bool accept_grouping(Decoder& decoder, bool is_bulk) {
  const auto action = decoder.accept_one_of({"commit_group", "wait_all", "wait_group"});
  if (!action) return false;
  CopyGroup group = is_bulk ? CopyGroup::bulk : CopyGroup::small;
  if (*action != 2)
    decoder.emit({.opcode = Opcode::commit_copies, .variant = variant_of(group)}, {}, {});
  if (*action == 0) return true;
  const std::optional<std::int64_t> newest = *action == 2 ? decoder.literal(0) : 0;
  if (!newest || *newest < 0) decoder.malformed("the count must be a constant, and not negative");
  if (is_bulk && decoder.accept("read")) group = CopyGroup::bulk_reads;
  decoder.emit({.opcode = Opcode::wait_for_copies, .variant = variant_of(group)}, {}, {}).offset =
      std::min<std::int64_t>(*newest, INT32_MAX);
  return true;
}

void decode_cp(Decoder& decoder) {
  if (!decoder.accept("async")) decoder.malformed(".async is missing");
  const bool is_bulk = decoder.accept("bulk");
  if (accept_grouping(decoder, is_bulk)) return;
  if (is_bulk) return decode_bulk_copy(decoder);
  if (decoder.accept("mbarrier")) {
    if (!decoder.accept("arrive") || decoder.type() != Type::b64) decoder.unsupported();
    return emit_mbarrier(
        decoder, decoder.accept("noinc") ? MbarrierAction::track_counted : MbarrierAction::track,
        AccessMode{
            .space = accept_space(decoder), .scope = Scope::block, .ordering = Ordering::release},
        0, {});
  }

  const Space to = accept_space(decoder);
  if (to != Space::shared || accept_space(decoder) != Space::global) {
    decoder.malformed("it copies to .shared from .global");
  }
  const std::int64_t size = decoder.literal(2).value_or(0);
  if (size != 4 && size != 8 && size != 16) decoder.malformed("it copies 4, 8 or 16 bytes");
  const bool has_policy = decoder.accept("L2::cache_hint");
  if (has_policy) decoder.source(decoder.operand_count() - 1, Type::b64);
  accept_cache_hints(decoder, 0);
  const auto bytes = static_cast<std::uint32_t>(size);
  decoder.emit({Opcode::copy_async, Type::b32, 0, bytes}, {},
               {whole_address(decoder, 0, Space::shared), whole_address(decoder, 1, Space::global),
                bytes_to_read(decoder, bytes, decoder.operand_count() > (has_policy ? 4 : 3))});
}

}  // namespace

void register_async_copy(OpcodeTable& table) { table.add("cp", decode_cp); }

}  // namespace cujit::sim::ir
