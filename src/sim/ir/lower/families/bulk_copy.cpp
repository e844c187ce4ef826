// cp.async.bulk and cp.reduce.async.bulk, with and without a tensor; st.async and red.async.

#include "sim/ir/bulk_copy.hpp"

#include <utility>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

Update require_update(Decoder& decoder) {
  return static_cast<Update>(
      decoder.require_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor"}));
}

/// Takes the type of a reduction that has no tensor map to tell it.
Type require_reduced_type(Decoder& decoder, Update update, Space to) {
  using enum Type;
  if (update >= Update::and_) return decoder.type_among({b32, b64});
  if (update >= Update::inc) return decoder.type_among({u32});
  if (to != Space::global)
    return update == Update::add ? decoder.type_among({u32, s32, u64})
                                 : decoder.type_among({u32, s32});
  if (update != Update::add) return decoder.type_among({u32, s32, u64, s64, f16, bf16});
  return decoder.accept("noftz") ? decoder.type_among({f16, bf16})
                                 : decoder.type_among({u32, s32, u64, f32, f64});
}

/// Takes `[map, {coordinates}]`. Gives the map's address, and appends the coordinates to `rest`.
Value accept_tensor_operand(Decoder& decoder, std::size_t index, unsigned rank, Values& rest) {
  ptx::Operand map = decoder.operand(index);
  std::vector<ptx::Operand> coordinates = std::exchange(map.elements, {});
  if (coordinates.size() == 1 && coordinates[0].kind == ptx::Operand::Kind::vector) {
    coordinates = std::vector{coordinates[0].elements};
  }
  if (map.kind != ptx::Operand::Kind::address || coordinates.size() != rank) {
    decoder.malformed("it needs [map, {coordinates}], with one for each dimension");
  }
  for (const ptx::Operand& coordinate : coordinates)
    rest.push_back(decoder.function().source(coordinate, Type::s32));
  return whole_address(decoder, map, Space::generic);
}

void emit_bulk(Decoder& decoder, Operation operation, BulkCopy::Way way, const BulkCopy& copy,
               Values sources, const Values& rest) {
  operation.opcode = Opcode::copy_bulk;
  operation.variant = variant_of(way);
  sources.insert(sources.end(), rest.begin(), rest.end());
  decoder.emit(operation, {}, sources).keep(copy);
}

}  // namespace

void decode_bulk_copy(Decoder& decoder) {
  using Way = BulkCopy::Way;
  BulkCopy copy;
  const bool prefetches = decoder.accept("prefetch");
  const Space to = prefetches ? Space::shared : accept_space(decoder);
  const Space from = accept_space(decoder);
  const Way way = to == Space::global ? Way::store : from == Space::global ? Way::load : Way::push;
  if ((way != Way::store && to != Space::shared) || (way != Way::load && from != Space::shared)) {
    decoder.malformed("it copies between .shared and .global, or within .shared");
  }
  if (decoder.accept("tensor")) {
    if (way == Way::push) decoder.malformed("a tensor is in .global memory");
    copy.rank = decoder.require_one_of({"1d", "2d", "3d", "4d", "5d"}) + 1;
    copy.is_im2col = decoder.accept(way == Way::store ? "im2col_no_offs" : "im2col");
    if (!copy.is_im2col) decoder.accept("tile");
    if (copy.is_im2col && copy.rank < 3) decoder.malformed("im2col needs three dimensions or more");
    // Later targets add modes with other operands.
    if (decoder.accept_one_of({"tile::gather4", "tile::scatter4", "im2col::w", "im2col::w::128"}))
      decoder.unsupported();
  }
  Operation operation;
  if (decoder.accept("reduce")) {
    if (way == Way::load) decoder.malformed("a reduction's source is in .shared memory");
    copy.update = require_update(decoder);
    if (copy.rank == 0) operation.type = require_reduced_type(decoder, *copy.update, to);
  }
  if (prefetches) {
    decoder.require_one_of({"L2"});
  } else {
    decoder.require_one_of({way == Way::store ? "bulk_group" : "mbarrier::complete_tx::bytes"});
  }

  Values sources(BulkCopy::rest);
  Values rest;
  const std::size_t far = way == Way::store || prefetches ? 0 : 1;
  std::size_t next = prefetches ? 1 : 2;
  if (!prefetches) sources[BulkCopy::tile] = whole_address(decoder, 1 - far, Space::shared);
  if (copy.rank != 0) {
    sources[BulkCopy::far] = accept_tensor_operand(decoder, far, copy.rank, rest);
  } else {
    sources[BulkCopy::far] =
        whole_address(decoder, far, way == Way::push ? Space::shared : Space::global);
    rest.push_back(decoder.source(next++, Type::u32));
  }
  if (way != Way::store && !prefetches)
    sources[BulkCopy::barrier] = whole_address(decoder, next++, Space::shared);
  if (copy.is_im2col && way == Way::load) {
    for (const Value& offset : decoder.sources(next++, Type::u16, copy.rank - 2))
      rest.push_back(offset);
  }
  copy.is_multicast = way == Way::load && decoder.accept("multicast::cluster");
  if (copy.is_multicast) sources[BulkCopy::ranks] = decoder.source(next++, Type::u16);
  // The policy may be left out even so.
  if (decoder.accept("L2::cache_hint") && next < decoder.operand_count())
    decoder.source(next, Type::b64);
  if (!prefetches) emit_bulk(decoder, operation, way, copy, sources, rest);
}

void decode_async_store(Decoder& decoder) {
  const Space space = accept_space(decoder);
  if (!decoder.accept("mbarrier::complete_tx::bytes")) decoder.unsupported();
  if (space != Space::shared && space != Space::generic)
    decoder.malformed("it stores to .shared::cluster");
  accept_ordering(decoder, Ordering::weak);
  accept_scope(decoder, Scope::cluster);
  BulkCopy copy;
  if (decoder.opcode() != "st") copy.update = require_update(decoder);
  const unsigned count = copy.update ? 1 : accept_vector(decoder);
  const Type type =
      copy.update ? require_reduced_type(decoder, *copy.update, space) : decoder.type();
  if ((size_of(type) != 4 && size_of(type) != 8) || size_of(type) * count > 16)
    decoder.reject(type);
  emit_bulk(decoder,
            {.type = type,
             .access = AccessMode{.space = space,
                                  .size = static_cast<std::uint8_t>(size_of(type) * count)}},
            BulkCopy::Way::put, copy,
            {whole_address(decoder, 0, space), {}, whole_address(decoder, 2, space), {}},
            decoder.sources(1, type, count));
}

}  // namespace cujit::sim::ir
