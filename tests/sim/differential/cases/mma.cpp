// mma and wmma on operands of every size, dense and sparse. All are compared bit for bit.

#include "groups.hpp"
#include "tensor_operands.hpp"

namespace cujit::differential {
namespace {

struct WarpProduct {
  int m, k;
  std::string_view d, a, b;
  std::string_view sparse = {};  ///< The modifier.
  int selector = 0;
  std::string_view suffix = {};
};

void add_warp_product(Group& group, const WarpProduct& form, Spread spread) {
  const Element& d = element_named(form.d);
  const Element& a = element_named(form.a);
  const Element& b = element_named(form.b);
  const bool is_double = form.d == "f64";
  const bool is_sparse = !form.sparse.empty();
  const auto registers = [](int count, const Element& element) {
    return count * static_cast<int>(element.bytes) / 128;
  };
  const int a_count = registers(form.m * form.k / (is_sparse ? 2 : 1), a);
  const int b_count = registers(8 * form.k, b);
  const int d_count = registers(8 * form.m, d);

  std::string body =
      fmt::format(".reg .b{} %m<16>; {}", is_double ? 64 : 32, std::string{seed_noise});
  const auto fill = [&](std::string_view prefix, int first, int count, const Element& element) {
    if (!is_double) body += draw(prefix, first, count, element, spread);
    for (int i = first; is_double && i < first + count; ++i) {
      body += noise("%r0") + draw("%r1", element, spread) +
              fmt::format("mov.b64 {}{}, {{%r0, %r1}}; ", prefix, i);
    }
  };
  fill("%m", 0, a_count, a);
  fill("%m", a_count, b_count, b);
  fill("%d", 0, d_count, d);
  if (is_sparse) body += draw_metadata(a);
  body += fmt::format("$op {0}, {1}, {2}, {0}{3};", register_list("%d", 0, d_count),
                      register_list("%m", 0, a_count), register_list("%m", a_count, b_count),
                      is_sparse ? fmt::format(", %r29, {}", form.selector) : "");
  group.add(fmt::format("mma{}.sync.aligned.m{}n8k{}.row.col{}.{}.{}.{}.{}", form.sparse, form.m,
                        form.k, form.suffix, form.d, form.a, form.b, form.d),
            fmt::format("b{}*{} =", is_double ? 64 : 32, d_count),
            {.body = body,
             .note = fmt::format("{}{}", spread_names[static_cast<std::size_t>(spread)],
                                 is_sparse ? fmt::format("-{}", form.selector) : ""),
             .threads = 512});
}

void add_every_spread(Group& group, const WarpProduct& form) {
  for (int i = 0; i < 5; ++i) add_warp_product(group, form, static_cast<Spread>(i));
}

void add_integer_products(Group& group, WarpProduct form) {
  add_warp_product(group, form, Spread::wide);
  form.suffix = ".satfinite";
  add_warp_product(group, form, Spread::wide);
  add_warp_product(group, form, Spread::tiny);
}

/// One warp fills A, B and C in memory, with rows wider than the matrices, and reads D back.
void add_strided_wmma(Group& group, std::string_view shape, std::string_view factor,
                      std::string_view sum, int a, int b, int c, std::string_view layouts) {
  const bool is_double = sum == "f64";
  const int stride = factor == "s8" || factor == "u8" ? 48 : 40;
  std::string body = fmt::format(
      ".shared .align 128 .b8 tiles[24576]; .reg .b{} %m<24>; {} mov.u32 %r0, tiles; "
      "mad.lo.u32 %r1, %lane, 4, %r0; mov.u32 %r2, 0; fill: {} st.shared.b32 [%r1], %r3; "
      "st.shared.b32 [%r1+8320], %r4; st.shared.b32 [%r1+16384], %r5; add.u32 %r1, %r1, 128; "
      "add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 63; @%p bra fill; bar.sync 0; ",
      is_double ? 64 : 32, seed_noise,
      draw("%r", 3, 2, element_named(factor), Spread::mild) +
          draw("%r5", element_named(sum), Spread::mild));
  const std::string_view first = layouts.substr(0, 3);
  const std::string_view second = layouts.substr(4);
  const auto move = [&](std::string_view what, std::string_view layout, std::string_view type) {
    return fmt::format("wmma.{}.sync.aligned.{}.{}.shared.{}", what, layout, shape, type);
  };
  const std::string sums = register_list("%m", 16, c);
  body += fmt::format(
      "{0} {1}, [%r0], {7}; {2} {3}, [%r0+8320], {7}; {4} {5}, [%r0+16384], 40; "
      "$op {5}, {1}, {3}, {5}; bar.sync 0; {6} [%r0+16384], {5}, 40; bar.sync 0; "
      "mad.lo.u32 %r1, %lane, 4, %r0; mov.u32 %d0, 0; mov.u32 %r2, 0; "
      "fold: ld.shared.b32 %r3, [%r1+16384]; mad.lo.u32 %d0, %d0, 31, %r3; add.u32 %r1, %r1, 128; "
      "add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 63; @%p bra fold;",
      move("load.a", first, factor), register_list("%m", 0, a), move("load.b", second, factor),
      register_list("%m", 8, b), move("load.c", first, sum), sums, move("store.d", second, sum),
      stride);
  const auto types =
      factor == "f16" ? fmt::format("{0}.{0}", sum) : fmt::format("{0}.{1}.{1}.{0}", sum, factor);
  group.add(fmt::format("wmma.mma.sync.aligned.{}.{}.{}", layouts, shape, types),
            "b32 =", {.body = body, .threads = 32});
}

}  // namespace

void add_mma_cases(Group& group) {
  group.version = "8.7";
  constexpr std::string_view ordered = ".sp::ordered_metadata";
  constexpr WarpProduct floats[] = {{16, 16, "f32", "f16", "f16"},
                                    {16, 16, "f16", "f16", "f16"},
                                    {16, 16, "f32", "bf16", "bf16"},
                                    {16, 8, "f32", "tf32", "tf32"}};
  for (const WarpProduct& form : floats) {
    add_every_spread(group, form);
    add_warp_product(group, {16, form.k / 2, form.d, form.a, form.b}, Spread::wide);
    add_every_spread(group, {16, 2 * form.k, form.d, form.a, form.b, ordered, 1});
    add_warp_product(group, {16, 2 * form.k, form.d, form.a, form.b, ".sp", 0}, Spread::exact);
    for (int selector = 0; selector < 4; ++selector) {
      add_warp_product(group, {16, form.k, form.d, form.a, form.b, ordered, selector},
                       static_cast<Spread>(selector));
    }
  }
  add_warp_product(group, floats[2], Spread::faint);
  add_warp_product(group, floats[3], Spread::faint);
  for (const auto* a : {"e4m3", "e5m2"}) {
    for (const auto* b : {"e4m3", "e5m2"}) {
      for (const auto* d : {"f32", "f16"}) {
        for (const int k : {16, 32}) add_every_spread(group, {16, k, d, a, b});
      }
      add_every_spread(group, {16, 64, "f32", a, b, ordered});
    }
  }
  for (const auto* a : {"s8", "u8"}) {
    for (const auto* b : {"s8", "u8"}) {
      add_integer_products(group, {8, 16, "s32", a, b});
      for (const int k : {16, 32}) add_integer_products(group, {16, k, "s32", a, b});
      add_integer_products(group, {16, 32, "s32", a, b, ordered, *a == 's' ? 0 : 1});
      add_integer_products(group, {16, 64, "s32", a, b, ".sp"});
    }
  }
  add_every_spread(group, {8, 4, "f64", "f64", "f64"});
  for (const int k : {4, 8, 16})
    add_warp_product(group, {16, k, "f64", "f64", "f64"}, Spread::wide);

  for (const auto* layouts : {"row.col", "col.row"}) {
    add_strided_wmma(group, "m16n16k16", "f16", "f32", 8, 8, 8, layouts);
    add_strided_wmma(group, "m32n8k16", "f16", "f16", 8, 8, 4, layouts);
    add_strided_wmma(group, "m8n32k16", "bf16", "f32", 2, 8, 8, layouts);
    add_strided_wmma(group, "m16n16k8", "tf32", "f32", 4, 4, 8, layouts);
    add_strided_wmma(group, "m16n16k16", "s8", "s32", 2, 2, 8, layouts);
    add_strided_wmma(group, "m32n8k16", "u8", "s32", 4, 1, 8, layouts);
    add_strided_wmma(group, "m8n32k16", "s8", "s32", 1, 4, 8, layouts);
    add_strided_wmma(group, "m8n8k4", "f64", "f64", 1, 1, 2, layouts);
  }
}

}  // namespace cujit::differential
