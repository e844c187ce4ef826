// wgmma. All cases are compared bit for bit.

#include "groups.hpp"
#include "tensor_operands.hpp"

namespace cujit::differential {
namespace {

/// A matrix descriptor's fields, in bytes.
struct Placing {
  unsigned swizzle = 0;
  unsigned leading = 128;
  unsigned stride = 512;
  unsigned start = 0;  ///< From the operand's half of the tiles.
  unsigned phase = 0;  ///< The base offset.
  bool transposed = false;
};

struct GroupProduct {
  std::string_view d = "f32", a = "f16", b = "f16";
  int n = 24;
  Spread spread = Spread::exact;
  bool a_in_registers = false;
  Placing placing = {};
  int selector = -1;  ///< Of a sparse A.
  int a_scale = 1, b_scale = 1;
  bool adds = true;
  int repeats = 1;
  std::string_view suffix = {};
};

constexpr unsigned half_of_tiles = 16384;

std::string describe(std::string_view to, const Placing& placing, unsigned half) {
  const std::uint64_t mode = placing.swizzle == 0    ? 0
                             : placing.swizzle == 32 ? 3
                                                     : 128 / placing.swizzle;
  const std::uint64_t fields = mode << 62U | std::uint64_t{placing.phase} << 49U |
                               std::uint64_t{placing.stride / 16} << 32U |
                               placing.leading / 16 << 16U;
  return fmt::format(
      "add.u32 %r1, %r0, {1}; bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 {0}, %r1; "
      "or.b64 {0}, {0}, {2:#x}; ",
      to, half * half_of_tiles + placing.start, fields);
}

void add_group_product(Group& group, const GroupProduct& form, const std::string& note) {
  const Element& d = element_named(form.d);
  const Element& a = element_named(form.a);
  const bool is_sparse = form.selector >= 0;
  const int d_count = form.n * static_cast<int>(d.bytes) / 8;
  std::string body = fmt::format(
      ".shared .align 1024 .b8 tiles[{}]; {} mov.u32 %r0, tiles; and.b32 %r1, %thread, 127; "
      "mad.lo.u32 %r1, %r1, 4, %r0; add.u32 %r2, %r0, {}; fill: {} st.shared.b32 [%r1], %r3; "
      "st.shared.b32 [%r1+{}], %r4; add.u32 %r1, %r1, 512; setp.lt.u32 %p, %r1, %r2; "
      "@%p bra fill; fence.proxy.async; bar.sync 0; ",
      2 * half_of_tiles, seed_noise, half_of_tiles,
      draw("%r3", a, form.spread) + draw("%r4", element_named(form.b), form.spread), half_of_tiles);
  body +=
      draw("%r", 4, 4, a, form.spread) + draw("%d", 0, d_count, d, form.spread) + draw_metadata(a) +
      describe("%x0", form.placing, 0) + describe("%x1", form.placing, 1) +
      fmt::format("setp.{}.u32 %p, %r0, 1; wgmma.fence.sync.aligned; ", form.adds ? "ne" : "eq");

  std::string operands = fmt::format("{}, {}, %x1", register_list("%d", 0, d_count),
                                     form.a_in_registers ? register_list("%r", 4, 4) : "%x0");
  if (is_sparse) operands += fmt::format(", %r29, {}", form.selector);
  operands += ", %p";
  if (form.d != "s32") operands += fmt::format(", {}, {}", form.a_scale, form.b_scale);
  for (int i = form.a_in_registers ? 1 : 0; a.bytes == 2 && i < 2; ++i) {
    operands += form.placing.transposed ? ", 1" : ", 0";
  }
  for (int i = 0; i < form.repeats; ++i) {
    body += fmt::format("$op {}; wgmma.commit_group.sync.aligned; add.u64 %x1, %x1, 2; ", operands);
  }
  group.add(
      fmt::format("wgmma.mma_async{}.sync.aligned.m64n{}k{}{}.{}.{}.{}", is_sparse ? ".sp" : "",
                  form.n, (is_sparse ? 64 : 32) / a.bytes, form.suffix, form.d, form.a, form.b),
      fmt::format("b32*{} =", d_count),
      {.body = body + "wgmma.wait_group.sync.aligned 0;",
       .note = note + (form.a_in_registers ? "-registers" : ""),
       .threads = 128});
}

void add_from_both_places(Group& group, GroupProduct form, const std::string& note) {
  add_group_product(group, form, note);
  form.a_in_registers = true;
  add_group_product(group, form, note);
}

void add_arithmetic(Group& group, GroupProduct form) {
  for (std::size_t i = 0; i < 5; ++i) {
    form.spread = static_cast<Spread>(i);
    form.a_in_registers = i % 2 == 1;
    add_group_product(group, form, std::string{spread_names[i]});
  }
}

void add_placings(Group& group, GroupProduct form) {
  for (const unsigned swizzle : {0U, 32U, 64U, 128U}) {
    form.placing = {swizzle, swizzle == 0 ? 128U : 2048U, 1024};
    add_group_product(group, form, fmt::format("swizzle-{}", swizzle));
    if (element_named(form.a).bytes != 2) continue;
    form.placing.transposed = true;
    add_from_both_places(group, form, fmt::format("swizzle-{}-transposed", swizzle));
  }
}

/// Matrices that start inside the pattern of their swizzle.
void add_offsets(Group& group) {
  for (const unsigned swizzle : {32U, 64U, 128U}) {
    for (const bool transposed : {false, true}) {
      for (const auto& [start, phase] :
           {std::pair{32U, 0U}, {96U, 0U}, {384U, 0U}, {384U, 3U}, {704U, 5U}, {0U, 2U}}) {
        add_group_product(group,
                          {.n = 72, .placing = {swizzle, 2048, 1024, start, phase, transposed}},
                          fmt::format("swizzle-{}-at-{}-base-{}{}", swizzle, start, phase,
                                      transposed ? "-transposed" : ""));
      }
    }
  }
  add_group_product(group, {.placing = {0, 272, 48, 16}}, "odd-strides");
  add_group_product(group, {.placing = {128, 16, 0}}, "no-stride");
  add_group_product(group, {.placing = {128, 16, 640}}, "short-stride");
}

}  // namespace

void add_wgmma_cases(Group& group) {
  group.version = "8.7";
  group.target = "90a";
  constexpr GroupProduct floats[] = {
      {"f32", "f16", "f16"},   {"f16", "f16", "f16"},   {"f32", "bf16", "bf16"},
      {"f32", "tf32", "tf32"}, {"f32", "e4m3", "e4m3"}, {"f32", "e5m2", "e5m2"},
      {"f32", "e4m3", "e5m2"}, {"f16", "e5m2", "e4m3"}, {"f16", "e4m3", "e4m3"}};
  for (GroupProduct form : floats) {
    add_arithmetic(group, form);
    GroupProduct scaled = form;
    scaled.spread = Spread::tiny;
    scaled.a_scale = -1;
    add_from_both_places(group, scaled, "negated");
    scaled.spread = Spread::special;
    scaled.b_scale = -1;
    scaled.adds = false;
    add_group_product(group, scaled, "both-negated-fresh");
    form.selector = element_named(form.a).bytes == 1 ? 0 : 1;
    add_arithmetic(group, form);
  }
  add_group_product(group, {"f32", "bf16", "bf16", 64, Spread::faint}, "faint");
  add_group_product(group, {"f32", "tf32", "tf32", 64, Spread::faint}, "faint");
  for (const auto* a : {"s8", "u8"}) {
    for (const auto* b : {"s8", "u8"}) {
      for (const int selector : {-1, 0}) {
        GroupProduct form{"s32", a, b, 24, Spread::wide};
        form.selector = selector;
        add_from_both_places(group, form, "wide");
        form.suffix = ".satfinite";
        add_group_product(group, form, "wide");
        form.spread = Spread::tiny;
        add_group_product(group, form, "tiny");
      }
    }
  }
  for (GroupProduct form : {GroupProduct{.n = 72}, GroupProduct{"f32", "tf32", "tf32"},
                            GroupProduct{"s32", "s8", "s8", 48}}) {
    add_placings(group, form);
    form.selector = 0;
    add_placings(group, form);
  }
  for (const int n : {8, 136, 256}) {
    add_from_both_places(
        group, {.n = n, .spread = Spread::mild, .placing = {32, 16, 256}, .b_scale = -1}, "width");
  }
  for (const auto* d : {"f32", "f16"}) {
    add_from_both_places(
        group, {.d = d, .spread = Spread::mild, .placing = {128, 16, 1024}, .repeats = 4}, "chain");
  }
  add_offsets(group);
}

}  // namespace cujit::differential
