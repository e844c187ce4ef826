#include "sim/exec/instructions/access.hpp"

#include "sim/exec/decode/function_builder.hpp"

namespace cujit::sim {
namespace {

void whole_address(Lanes& lanes, const Instruction& instruction) {
  Addresses addresses;
  compute_addresses(warp_of(lanes), AccessMode::of(instruction), instruction.operands[0],
                    displacement(warp_of(lanes), instruction), addresses);
  blend_row(lanes.row<std::uint64_t>(instruction.operands[1]), addresses.data(), lanes.mask);
}

}  // namespace

// A block that is launched without clusters is a cluster of one, and so shares only with itself.
Space accept_space(Decoder& decoder) {
  static constexpr std::array spaces{Space::global, Space::shared, Space::shared,
                                     Space::shared, Space::local,  Space::constant,
                                     Space::param,  Space::param,  Space::param};
  const auto index =
      decoder.accept_one_of({"global", "shared", "shared::cta", "shared::cluster", "local", "const",
                             "param", "param::entry", "param::func"});
  return index ? spaces[*index] : Space::generic;
}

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
  static constexpr std::array scopes{Scope::block, Scope::block, Scope::device, Scope::device,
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

Instruction& emit_access(Decoder& decoder, Handler handler, AccessMode mode, std::size_t operand,
                         std::span<const Slot> rest) {
  const Address address = decoder.function().address(decoder.operand(operand), mode.space);
  mode.is_wide = address.is_wide;
  std::vector<Slot> operands{address.base};
  operands.insert(operands.end(), rest.begin(), rest.end());
  Instruction& instruction = decoder.emit(handler, operands, mode.pack());
  instruction.offset = address.offset;
  instruction.symbol = address.symbol;
  return instruction;
}

Slot address_row(Decoder& decoder, std::size_t operand, Space space) {
  const Slot row = decoder.function().temporary(Type::u64);
  emit_access(decoder, whole_address, AccessMode{.space = space}, operand, std::array{row});
  return row;
}

}  // namespace cujit::sim
