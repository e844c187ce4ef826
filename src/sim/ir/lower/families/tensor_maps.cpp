// tensormap, and fence.proxy.

#include "sim/ir/bulk_copy.hpp"
#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

void require_map_size(Decoder& decoder, std::size_t operand) {
  if (decoder.literal(operand) != 128) decoder.malformed("a tensor map has 128 bytes");
}

void decode_map_copy(Decoder& decoder) {
  for (const std::string_view modifier :
       {"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"}) {
    decoder.require_one_of({modifier});
  }
  require_map_size(decoder, 2);
  const Values addresses{whole_address(decoder, 0, Space::global),
                         whole_address(decoder, 1, Space::shared)};
  const Values warp{Value::constant(UINT32_MAX, Type::b32)};
  decoder.emit({Opcode::sync_warp}, {}, warp);
  decoder.emit({Opcode::publish_map}, {}, addresses);
  decoder.emit({Opcode::sync_warp}, {}, warp);
  decoder.emit({.opcode = Opcode::fence,
                .access = AccessMode{.scope = accept_scope(decoder, Scope::device),
                                     .ordering = Ordering::release}},
               {}, {});
}

void decode_tensormap(Decoder& decoder) {
  if (decoder.require_one_of({"replace", "cp_fenceproxy"}) == 1) return decode_map_copy(decoder);
  const auto index = decoder.accept_one_of({"global_address", "rank", "box_dim", "global_dim",
                                            "global_stride", "element_stride", "elemtype",
                                            "interleave_layout", "swizzle_mode", "fill_mode"});
  if (!index) decoder.unsupported();
  decoder.require_one_of({"tile"});
  decoder.require_one_of({"b1024"});
  const auto field = static_cast<MapField>(*index);
  const Space space = accept_space(decoder);
  const Type type = decoder.type_among(
      {field == MapField::address || field == MapField::stride ? Type::b64 : Type::b32});
  const bool has_axis = field >= MapField::box && field <= MapField::step;
  const std::int64_t axis = has_axis ? decoder.literal(1).value_or(-1) : 0;
  if (axis < 0 || axis > 4) decoder.malformed("the dimension must be a constant from 0 to 4");
  const Values sources{whole_address(decoder, 0, space), decoder.source(has_axis ? 2 : 1, type),
                       Value::constant(static_cast<std::uint64_t>(axis), Type::u32)};
  // No dimension lies beyond the fifth, for that one's stride to lead to.
  if (field == MapField::stride && axis == 4) return;
  decoder.emit({.opcode = Opcode::replace_in_map,
                .type = type,
                .variant = *index,
                .access = AccessMode{.space = space}},
               {}, sources);
}

}  // namespace

void decode_proxy_fence(Decoder& decoder) {
  if (decoder.accept("alias")) return;
  const unsigned kind = decoder.require_one_of({"async", "async::generic", "tensormap::generic"});
  const bool acquires = accept_ordering(decoder, Ordering::release) == Ordering::acquire;
  accept_scope(decoder, Scope::block);
  if (kind != 2) {
    decoder.accept_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
    if (accept_space(decoder) != Space::global) decoder.emit({Opcode::fence_proxy}, {}, {});
  } else if (acquires) {
    require_map_size(decoder, 1);
    decoder.emit({Opcode::acquire_map}, {}, {whole_address(decoder, 0, Space::generic)});
  }
}

void register_tensor_maps(OpcodeTable& table) { table.add("tensormap", decode_tensormap); }

}  // namespace cujit::sim::ir
