#include "sim/ir/lower/families/access.hpp"

#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {

AccessMode accept_mode(Decoder& decoder) {
  static constexpr std::array spaces{Space::shared, Space::shared, Space::shared,
                                     Space::global, Space::local,  Space::constant,
                                     Space::param,  Space::param,  Space::param};
  const auto index =
      decoder.accept_one_of({"shared::cluster", "shared", "shared::cta", "global", "local", "const",
                             "param", "param::entry", "param::func"});
  return AccessMode{.space = index ? spaces[*index] : Space::generic, .is_of_cluster = index == 0U};
}

Space accept_space(Decoder& decoder) { return accept_mode(decoder).space; }

unsigned accept_vector(Decoder& decoder) {
  const auto index = decoder.accept_one_of({"v2", "v4", "v8"});
  return index ? 2U << *index : 1U;
}

Ordering accept_ordering(Decoder& decoder, Ordering otherwise) {
  const auto index =
      decoder.accept_one_of({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  return index ? static_cast<Ordering>(*index) : otherwise;
}

Scope accept_scope(Decoder& decoder, Scope otherwise) {
  static constexpr std::array scopes{Scope::block, Scope::cluster, Scope::device, Scope::device,
                                     Scope::system};
  const auto index = decoder.accept_one_of({"cta", "cluster", "gpu", "gl", "sys"});
  return index ? scopes[*index] : otherwise;
}

void accept_cache_hints(Decoder& decoder, std::size_t operand) {
  while (decoder.accept_one_of({"ca",
                                "cg",
                                "cs",
                                "lu",
                                "cv",
                                "wb",
                                "wt",
                                "nc",
                                "mmio",
                                "L1::evict_normal",
                                "L1::evict_unchanged",
                                "L1::evict_first",
                                "L1::evict_last",
                                "L1::no_allocate",
                                "L2::evict_normal",
                                "L2::evict_unchanged",
                                "L2::evict_first",
                                "L2::evict_last",
                                "L2::64B",
                                "L2::128B",
                                "L2::256B"})) {
  }
  if (decoder.accept("L2::cache_hint")) decoder.source(operand, Type::b64);
}

Instruction& emit_access(Decoder& decoder, Operation operation, std::size_t operand,
                         const Values& results, Values sources) {
  const Address address =
      decoder.function().address(decoder.operand(operand), operation.access.space);
  operation.access.is_wide = address.base.width == Width::wide;
  sources.insert(sources.begin(), address.base);
  Instruction& instruction = decoder.emit(operation, results, sources);
  instruction.offset = address.offset;
  instruction.symbol = address.symbol;
  return instruction;
}

Value whole_address(Decoder& decoder, const ptx::Operand& operand, Space space) {
  const Address address = decoder.function().address(operand, space);
  const AccessMode mode{.space = space, .is_wide = address.base.width == Width::wide};
  Instruction& instruction =
      decoder.emit({.opcode = Opcode::whole_address, .type = Type::u64, .access = mode},
                   {decoder.temporary(Type::u64)}, {address.base});
  instruction.offset = address.offset;
  instruction.symbol = address.symbol;
  return instruction.operands[0];
}

}  // namespace cujit::sim::ir
