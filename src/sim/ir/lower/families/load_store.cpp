// ld, ldu and st, and the instructions that only advise caches.

#include <algorithm>

#include "sim/ir/lower/families/access.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"
#include "sim/ir/lower/parameters.hpp"

namespace cujit::sim::ir {
namespace {

bool is_sink(const ptx::Operand& operand) { return operand.name == "_"; }

/// A store of `{a, _}` leaves the memory of each `_` as it is, so it goes an element at a time.
void emit_store_with_gaps(Decoder& decoder, Operation operation, unsigned count) {
  AccessMode& mode = operation.access;
  const Type type = operation.type;
  const std::vector<ptx::Operand>& values = decoder.operand(1).elements;
  if (values.size() != count || mode.size != 32 || window_of(mode.space) != 0) {
    decoder.malformed("only a store of 256 bits to global memory can have '_' among its values");
  }
  mode.size = static_cast<std::uint8_t>(size_of(type));
  for (unsigned i = 0; i < count; ++i) {
    if (is_sink(values[i])) continue;
    Instruction& instruction =
        emit_access(decoder, operation, 0, {}, {decoder.function().source(values[i], type)});
    instruction.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(instruction.offset) +
                                                   std::uint64_t{i} * mode.size);
  }
}

void decode_load_or_store(Decoder& decoder) {
  const bool stores = decoder.opcode() == "st";
  if (stores && decoder.accept("async")) return decode_async_store(decoder);
  if (decoder.accept("bulk")) decoder.unsupported();
  const bool names_entry = decoder.accept("param::entry");
  AccessMode mode = names_entry ? AccessMode{.space = Space::param} : accept_mode(decoder);
  mode.kind = stores ? AccessKind::write : AccessKind::read;
  mode.ordering = accept_ordering(decoder, Ordering::weak);
  mode.scope =
      accept_scope(decoder, mode.ordering == Ordering::volatile_ ? Scope::system : Scope::device);
  const std::uint32_t flags =
      flag_if(decoder.accept_one_of({"cg", "cv"}).has_value(), bypasses_cache);
  accept_cache_hints(decoder, 2);
  unsigned count = accept_vector(decoder);
  Type type = decoder.type();
  if (type == Type::pred || size_of(type) * count > 32 || (type == Type::b128 && count > 1)) {
    decoder.malformed("memory cannot be accessed as this type");
  }
  if (stores && mode.space == Space::constant) decoder.malformed(".const memory is read-only");
  if (type == Type::b128) {
    type = Type::b64;
    count = 2;
  }
  mode.size = static_cast<std::uint8_t>(size_of(type) * count);

  const Operation operation{.opcode = stores ? Opcode::store : Opcode::load,
                            .type = type,
                            .flags = flags,
                            .access = mode};
  if (stores && std::ranges::any_of(decoder.operand(1).elements, is_sink)) {
    return emit_store_with_gaps(decoder, operation, count);
  }
  const std::size_t address = stores ? 0 : 1;
  const Values values =
      stores ? decoder.sources(1, type, count) : decoder.destinations(0, type, count);
  if (mode.space == Space::param &&
      emit_named_parameter_access(decoder, decoder.operand(address), type, values, stores)) {
    return;
  }
  // There, plain `.param` is the function's own, whose address PTX gives only as a local one.
  if (mode.space == Space::param && !names_entry && !decoder.function().function().is_kernel) {
    decoder.unsupported("a device function's parameter that is not named");
  }
  emit_access(decoder, operation, address, stores ? Values{} : values, stores ? values : Values{});
}

/// The simulator has no caches, so advice to them does nothing; it cannot fault on hardware either.
void decode_cache_advice(Decoder& decoder) {
  const Space space = accept_space(decoder);
  decoder.accept_one_of({"L1", "L2", "tensormap"});
  accept_cache_hints(decoder, 1);
  decoder.function().address(decoder.operand(0), space);
  if (!decoder.opcode().starts_with("prefetch")) decoder.literal(1);
}

void decode_createpolicy(Decoder& decoder) {
  decoder.accept_one_of({"range", "fractional", "cvt"});
  decoder.accept_one_of({"global", "L2"});
  accept_cache_hints(decoder, 0);
  const Type type = decoder.type();
  // Only caches read the policy.
  decoder.emit({Opcode::move, type}, {decoder.destination(0, type)}, {Value::constant(0, type)});
  decoder.operand(decoder.operand_count() - 1);
}

}  // namespace

void register_load_store(OpcodeTable& table) {
  table.add({"ld", "ldu", "st"}, decode_load_or_store);
  table.add({"prefetch", "prefetchu", "applypriority", "discard"}, decode_cache_advice);
  table.add("createpolicy", decode_createpolicy);
}

}  // namespace cujit::sim::ir
