// What ptxas accepts and NVRTC does not emit.

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

/// What one thread leaves in %r0.
unsigned r0_after(std::string_view body, std::string_view globals = {}) {
  return results_of(fmt::format("{} st.b32 [%own], %r0;", body), 1, globals).front();
}

/// Runs `body` in four threads of a module that has `header` in place of the usual one.
Outcome run_under(std::string_view header, std::string_view body) {
  Simulation simulation{kernel_ptx(body).replace(0, ptx_header.size(), header)};
  const auto out = simulation.device.allocate<unsigned>(4);
  LaunchResult result = simulation.run("k", {.block = {4}}, out.data());
  return {std::move(result), {out.begin(), out.end()}};
}

constexpr std::string_view tens = ".global .u32 tens[5] = {0, 10, 20, 30, 40};";

TEST(Spelling, AnIndexCountsElementsOfTheArraysOwnType) {
  EXPECT_EQ(r0_after("ld.global.u32 %r0, tens[2];", tens), 20);
  EXPECT_EQ(r0_after("ld.u8 %r0, tens[5-2];", tens), 30);
  EXPECT_EQ(r0_after("mov.u64 %x0, tens[4]; ld.global.u32 %r0, [%x0];", tens), 40);
  EXPECT_EQ(r0_after("ld.u32 %r0, m[1];", ".const .u32 m[2][2] = {{1, 2}, {3, 4}};"), 2);
  EXPECT_EQ(r0_after(".param .b32 a[2]; st.param.b32 a[1], 6; ld.param.b32 %r0, [a+4];"), 6);
}

TEST(Spelling, AnIndexCanBeARegisterOfAnyWidth) {
  EXPECT_THAT(results_of("ld.global.u32 %r0, tens[%t+1]; st.b32 [%own], %r0;", 3, tens),
              ElementsAre(10, 20, 30));
  EXPECT_EQ(r0_after("mov.u64 %x0, 3; mov.u64 %x0, tens[%x0+-1]; ld.u32 %r0, [%x0];", tens), 20);
  EXPECT_EQ(r0_after(".reg .s16 i; mov.s16 i, -1; ld.u32 %r0, tens[i+4];", tens), 30);
  EXPECT_EQ(r0_after(".reg .s32 i; mov.s32 i, -3; ld.u32 %r0, tens[i+4];", tens), 10);
}

TEST(Spelling, SharedAndLocalArraysCanBeIndexed) {
  EXPECT_THAT(results_of(".shared .b32 s[3]; .local .b32 l[3]; st.shared.b32 s[%t], %t+5;"
                         "bar.sync 0; sub.u32 %r0, 2, %t; mov.u32 %r0, s[%r0];"
                         "ld.shared.b32 %r1, [%r0]; st.local.b32 l[%t], %r1; ld.b32 %r2, l[%t];"
                         "st.b32 [%own], %r2;",
                         3),
              ElementsAre(7, 6, 5));
}

TEST(Spelling, ARegisterCanHaveAnOffsetOutsideAnAddress) {
  EXPECT_EQ(r0_after("mov.u32 %r1, 5; mul.lo.u32 %r0, %r1+4, %r1+-2;"), 27);
  EXPECT_EQ(r0_after("mov.u32 %r0, %laneid+4;"), 4);
  EXPECT_EQ(r0_after("mov.u64 %x0, 0xffffffff; shr.u64 %x0, %x0+1, 32; cvt.u32.u64 %r0, %x0;"), 1);
  EXPECT_EQ(r0_after(".reg .u16 h; mov.u16 h, 0xffff; cvt.u32.u16 %r0, h+3;"), 2);
}

TEST(Spelling, ASpecialVectorIsReadWholeAndEndsInZero) {
  const Outcome outcome = run_ptx(
      ".reg .v4 .u32 v; mov.v4.u32 v, %ntid; mov.v4.u32 {%r0, %r1, _, %r3}, %tid;"
      "mad.lo.u32 %r0, %r1, v.x, %r0; mad.wide.u32 %x0, %r0, 4, %out; mov.u32 %r4, %ntid .g;"
      "mad.lo.u32 %r0, %r4, 10, %r0; add.u32 %r0, %r0, %r3; add.u32 %r0, %r0, v .w;"
      "st.b32 [%x0], %r0;",
      {.block = {2, 3}});
  EXPECT_THAT(outcome.out, ElementsAre(30, 31, 32, 33, 34, 35));
}

TEST(Spelling, AVectorRegisterIsPackedAndUnpackedByName) {
  EXPECT_EQ(r0_after(".reg .v2 .b32 v; mov.b64 v, 0x700000003; mov.b64 %x0, v;"
                     "mov.b64 {_, %r0}, %x0; add.u32 %r0, %r0, v.x;"),
            10);
  EXPECT_EQ(r0_after(".reg .v4 .b32 v; .reg .b128 q; mov.b128 q, %ntid; mov.b128 v, q;"
                     "mov.b32 %r0, v.z;"),
            1);
}

TEST(Spelling, ANarrowerValueFillsARegisterOf128Bits) {
  const auto top_after = [](std::string_view body) {
    return r0_after(fmt::format(".reg .b128 q; mov.b128 q, {{5, 5, 5, 5}}; {} "
                                "mov.b128 {{_, _, _, %r0}}, q;",
                                body),
                    ".global .s32 minus = -1;");
  };
  EXPECT_EQ(top_after("mov.b128 q, 1;"), 0);
  EXPECT_EQ(top_after("ld.u32 q, [minus];"), 0);
  EXPECT_EQ(top_after("ld.s32 q, [minus];"), ~0U);
}

TEST(Spelling, AStoreSkipsItsSinks) {
  EXPECT_THAT(
      run_under(".version 8.8 .target sm_100 .global .align 32 .b32 g[8] = {1, 2, 3, 4, 5};",
                "mov.b32 %r1, 0; st.global.v8.b32 [g], {%r1, _, _, %r1, _, _, _, %r1};"
                "ld.b32 %r0, g[%t+1]; st.b32 [%own], %r0;")
          .out,
      ElementsAre(2, 3, 0, 5));
}

TEST(Spelling, AnAddressCanBeUnifiedOrNarrow) {
  EXPECT_EQ(r0_after("mov.u64 %x0, u; ld.global.u32 %r0, [%x0].unified;",
                     ".global .attribute(.unified(19, 95)) .u32 u = 8;"),
            8);
  EXPECT_EQ(r0_after(".shared .b32 s; .reg .b16 h; st.b32 [s], 9; mov.u32 %r1, s;"
                     "cvt.u16.u32 h, %r1; ld.shared.b32 %r0, [h];"),
            9);
  EXPECT_EQ(r0_after("mov.b32 %r1, 64; isspacep.shared %p0, %r1; selp.b32 %r0, 1, 2, %p0;"), 2);
}

TEST(Spelling, WideCountersReadZero) {
  EXPECT_EQ(r0_after("mov.u64 %x0, %pm7_64; cvt.u32.u64 %r0, %x0+1;"), 1);
}

TEST(Spelling, RegisterParametersCanBeVectorsOrPredicates) {
  constexpr std::string_view swap =
      ".func (.reg .v2 .b32 r) f(.reg .v2 .b32 a, .reg .pred p) { mov.v2.b32 r, a;"
      "@p mov.v2.b32 r, {a.y, a.x}; }";
  EXPECT_THAT(results_of(".reg .v2 .b32 v; mov.v2.b32 v, {3, 4}; setp.eq.u32 %p0, %t, 1;"
                         "call (v), f, (v, %p0); st.b32 [%own], v.x;",
                         2, swap),
              ElementsAre(3, 4));
}

TEST(Spelling, AFunctionCanBeDeclaredInABodyAndCalledThrough32Bits) {
  EXPECT_EQ(r0_after(".func (.reg .b32 r) f(); p: .callprototype (.reg .b32 _) _ ();"
                     "mov.u32 %r1, f; call (%r0), %r1, p;",
                     ".func (.reg .b32 r) f() { mov.b32 r, 4; }"),
            4);
}

TEST(Spelling, VariablesAndLabelsCanBeRanges) {
  EXPECT_EQ(r0_after(".local .b32 l<2>; st.b32 [l1], 3; st.b32 [g1], 4; st.b32 [g0], 5;"
                     "ld.b32 %r0, [l1]; ld.b32 %r1, [g1]; add.u32 %r0, %r0, %r1;",
                     ".global .b32 g<2>;"),
            7);
  EXPECT_THAT(results_of("t: .branchtargets L<2>; brx.idx %t, t; L0: st.b32 [%own], 5; ret;"
                         "L1: st.b32 [%own], 6;",
                         2),
              ElementsAre(5, 6));
}

TEST(Spelling, InitialisersTakeEachForm) {
  EXPECT_EQ(r0_after("ld.u32 %r0, [g];", ".align 8 .global .u32 g = WARP_SZ * 2;"), 64);
  EXPECT_EQ(r0_after("ld.u32 %r0, [g];", ".global .u32 g = 0xff00(0x1234);"), 0x12);
  EXPECT_EQ(r0_after(".global .u32 a = 6; .global .u64 b = a; ld.u64 %x0, [b]; ld.u32 %r0, [%x0];",
                     ".global .texref t = {width = 4, filter_mode = nearest};"),
            6);
}

TEST(Spelling, LineMarkersAndCommentsCanStandAnywhere) {
  EXPECT_EQ(r0_after("add /* .x */ .u32 %r0, 1,\n#line 3 \"a.ptx\"\n2;\n# 5 \"a.ptx\" 2\n"), 3);
}

TEST(Spelling, OldWarpOperationsTakeTheLanesThatAreThere) {
  constexpr std::string_view header = ".version 6.3 .target sm_60 .target sm_75\n";
  EXPECT_THAT(run_under(header, "shfl.bfly.b32 %r0, %t, 1, 31; st.b32 [%own], %r0;").out,
              ElementsAre(1, 0, 3, 2));
  EXPECT_THAT(run_under(header,
                        "mov.b32 %r0, 0; setp.ne.u32 %p0, %t, 1; @%p0 vote.ballot.b32 %r0, 1;"
                        "st.b32 [%own], %r0;")
                  .out,
              ElementsAre(13, 0, 13, 13));
}

TEST(Spelling, OldVersionsImplyARounding) {
  EXPECT_THAT(run_under(".version 1.3 .target sm_10, map_f64_to_f32 .tex .u32 t;\n"
                        "@@DWARF .byte 0x1\n.const[0] .f32 c = 6.0;",
                        "ld.const[0].f32 %r0, [c]; div.f32 %r0, %r0, 2.0;"
                        "mad.f32 %r0, %r0, %r0, 7.0; sqrt.f32 %r0, %r0; cvt.rni.u32.f32 %r0, %r0;"
                        "st.b32 [%own], %r0;")
                  .out,
              Each(4));
}

TEST(Spelling, AnOldKernelDeclaresItsParametersInItsBody) {
  Simulation simulation{
      ".version 1.3 .target sm_10 .entry k { .param .u64 out; .reg .u64 x;"
      "ld.param.u64 x, [out]; st.global.u32 [x], 7; }"};
  const auto out = simulation.device.allocate<unsigned>(1);
  EXPECT_EQ(fault_of(simulation.run("k", {}, out.data())), "");
  EXPECT_EQ(out[0], 7);
}

TEST(Spelling, AParameterOfNoFixedSizeCanBeLeftOutAndElseFailsByName) {
  constexpr std::string_view f =
      ".func (.reg .b32 r) f(.reg .b32 n, .param .align 4 .b8 rest[]) {"
      ".reg .pred p; setp.ne.b32 p, n, 0; mov.b32 r, 2; @p ld.param.b32 r, [rest]; }";
  EXPECT_EQ(r0_after("call (%r0), f, (0);", f), 2);
  EXPECT_THAT(fault_of(run_ptx(".param .b32 a; call (%r0), f, (1, a);", {}, f).result),
              HasSubstr("a parameter of no fixed size"));
}

TEST(Spelling, ARegisterOutsideAnyFunctionLoadsAndFailsByName) {
  EXPECT_THAT(
      fault_of(run_under(".version 2.3 .target sm_20 .reg .b32 g<2>;", "mov.b32 g1, 1;").result),
      HasSubstr("declared outside any function"));
}

}  // namespace
}  // namespace cujit::sim::testing
