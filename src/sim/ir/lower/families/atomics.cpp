// atom and red. The sources are the address, each element's b, and for `cas` each element's c.

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"

namespace cujit::sim::ir {
namespace {

bool has_update(Type type, Update update) {
  if (type == Type::f32 || type == Type::f64) return update == Update::add;
  if (type >= Type::f16 && type <= Type::bf16x2) return update <= Update::max;
  return type == Type::b16 || (type <= Type::s64 && (size_of(type) == 4 || size_of(type) == 8));
}

void decode_atomic(Decoder& decoder) {
  if (decoder.opcode() == "red" && decoder.accept("async")) return decode_async_store(decoder);
  const bool returns = decoder.opcode() == "atom";
  AccessMode mode = accept_mode(decoder);
  mode.kind = AccessKind::atomic;
  mode.scope = accept_scope(decoder, Scope::device);
  mode.ordering = accept_ordering(decoder, Ordering::relaxed);
  if (mode.space != Space::generic && mode.space != Space::global && mode.space != Space::shared) {
    decoder.malformed("atomics work only on global and shared memory");
  }
  const auto index =
      decoder.accept_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  if (!index) decoder.malformed("an operation is missing");
  const auto update = static_cast<Update>(*index);
  mode.overwrites = update == Update::exch;
  const bool compares = update == Update::cas;
  const bool keeps_subnormals = decoder.accept("noftz");
  unsigned count = accept_vector(decoder);
  const Type type = decoder.type();
  if (type == Type::f32 && keeps_subnormals) decoder.unsupported();

  if (type == Type::b128 && count == 1 && update >= Update::exch) {
    count = 2;
  } else if (!has_update(type, update) || size_of(type) * count > 16) {
    decoder.malformed("this type does not have the operation");
  }
  const Type element = type == Type::b128 ? Type::b64 : type;
  mode.size = static_cast<std::uint8_t>(size_of(element) * count);

  const std::size_t address = returns ? 1 : 0;
  accept_cache_hints(decoder, address + (compares ? 3 : 2));
  Values sources = decoder.sources(address + 1, element, count);
  for (const Value& c : compares ? decoder.sources(address + 2, element, count) : Values{}) {
    sources.push_back(c);
  }
  emit_access(decoder, {.opcode = Opcode::atomic, .type = type, .variant = *index, .access = mode},
              address, returns ? decoder.destinations(0, element, count) : Values{}, sources);
}

}  // namespace

void register_atomics(OpcodeTable& table) { table.add({"atom", "red"}, decode_atomic); }

}  // namespace cujit::sim::ir
