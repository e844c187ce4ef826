// wgmma and setmaxnreg.

#include <fmt/format.h>

#include <algorithm>

#include "sim/ir/fragment.hpp"
#include "sim/ir/lower/families/families.hpp"
#include "sim/ir/lower/function_builder.hpp"

namespace cujit::sim::ir {
namespace {

/// The value of an operand that must be one of a few literals.
std::int64_t literal_among(Decoder& decoder, std::size_t index,
                           std::initializer_list<std::int64_t> allowed) {
  const auto value = decoder.literal(index);
  if (!value || std::ranges::count(allowed, *value) == 0) {
    std::string choices;
    for (const std::int64_t choice : allowed)
      choices += fmt::format("{}{}", choices.empty() ? "" : " or ", choice);
    decoder.malformed(fmt::format("operand {} must be {}", index + 1, choices));
  }
  return *value;
}

bool go_together(Type d, Type a, Type b) {
  using enum Type;
  const auto both_among = [&](Type one, Type other) {
    return (a == one || a == other) && (b == one || b == other);
  };
  if (d == s32) return both_among(s8, u8);
  if (d == f32 && (both_among(bf16, bf16) || both_among(tf32, tf32))) return true;
  return (d == f32 || d == f16) && (both_among(f16, f16) || both_among(e4m3, e5m2));
}

Shape accept_group_shape(Decoder& decoder, Type d, unsigned k) {
  for (unsigned n = 8; n <= 256; n += d == Type::s32 && n >= 32 ? 16 : 8) {
    if (decoder.accept(fmt::format("m64n{}k{}", n, k))) return {64, n, k};
  }
  decoder.malformed("its shape does not suit its types");
}

void decode_group_product(Decoder& decoder) {
  GroupProduct product;
  const bool is_sparse = decoder.accept("sp");
  const Type d = decoder.type();
  product.a.type = decoder.type();
  product.b.type = decoder.type();
  if (!go_together(d, product.a.type, product.b.type)) {
    decoder.malformed("its types do not go together");
  }
  const unsigned bytes = size_of(product.a.type);
  product.shape = accept_group_shape(decoder, d, (is_sparse ? 64 : 32) / bytes);
  product.has_a_in_registers = decoder.vector_size(1) != 0;

  std::size_t next = 3;
  Value metadata = Value::constant(0, Type::b32);
  if (is_sparse) {
    metadata = decoder.source(next++, Type::b32);
    product.selector =
        bytes == 1 ? literal_among(decoder, next++, {0}) : literal_among(decoder, next++, {0, 1});
  }
  Values sources{decoder.source(next++, Type::pred), metadata, decoder.source(2, Type::b64)};
  const Values a = product.has_a_in_registers ? decoder.sources(1, Type::b32, 4)
                                              : Values{decoder.source(1, Type::b64)};
  sources.insert(sources.end(), a.begin(), a.end());
  for (GroupProduct::Factor* factor : {&product.a, &product.b}) {
    if (d != Type::s32) factor->is_negated = literal_among(decoder, next++, {1, -1}) == -1;
  }
  if (bytes == 2) {
    product.a.is_transposed =
        !product.has_a_in_registers && literal_among(decoder, next++, {0, 1}) == 1;
    product.b.is_transposed = literal_among(decoder, next++, {0, 1}) == 1;
  }
  const std::uint32_t flags = flag_if(d == Type::s32 && decoder.accept("satfinite"), saturates);
  decoder
      .emit({Opcode::warpgroup_multiply, d, flags},
            decoder.destinations(0, Type::b32, product.shape.n * size_of(d) / 8), sources)
      .keep(product);
  // Code for debugging keeps accumulators in memory, and relies on ptxas to wait for them.
  if (decoder.function().module().is_for_debugging) {
    decoder.emit({Opcode::warpgroup_wait, Type::b32, 0, every_product}, {}, {});
  }
}

void require_sync_aligned(Decoder& decoder) {
  if (!decoder.accept("sync") || !decoder.accept("aligned")) {
    decoder.malformed("it needs .sync.aligned");
  }
}

void decode_wgmma(Decoder& decoder) {
  const unsigned action =
      decoder.require_one_of({"mma_async", "commit_group", "wait_group", "fence"});
  require_sync_aligned(decoder);
  decoder.emit({Opcode::converge}, {}, {Value::constant(~0U, Type::b32)});
  if (action == 0) decode_group_product(decoder);
  if (action == 1) decoder.emit({Opcode::warpgroup_commit}, {}, {});
  if (action == 2) {
    const auto groups = decoder.literal(0);
    if (!groups || *groups < 0) decoder.malformed("it needs a count of groups");
    const auto count =
        static_cast<std::uint32_t>(std::min<std::int64_t>(*groups, every_product - 1));
    decoder.emit({Opcode::warpgroup_wait, Type::b32, 0, count}, {}, {});
  }
}

/// A thread has as many registers as it names, so there are none to hand over.
void decode_setmaxnreg(Decoder& decoder) {
  decoder.require_one_of({"inc", "dec"});
  require_sync_aligned(decoder);
  decoder.type_among({Type::u32});
  const auto count = decoder.literal(0);
  if (!count || *count < 24 || *count > 256 || *count % 8 != 0) {
    decoder.malformed("the count must be a multiple of 8 from 24 to 256");
  }
  decoder.emit({Opcode::converge}, {}, {Value::constant(~0U, Type::b32)});
}

}  // namespace

void register_warpgroup(OpcodeTable& table) {
  table.add("wgmma", decode_wgmma);
  table.add("setmaxnreg", decode_setmaxnreg);
}

}  // namespace cujit::sim::ir
