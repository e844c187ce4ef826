#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

/// Whole warps take faster paths when lanes have the same word or neighbouring ones, whatever the
/// alignment of the first.
TEST(Memory, EveryPatternOfLanesMovesTheRightWords) {
  struct Pattern {
    unsigned first, divisor, step;
  };
  constexpr Pattern patterns[] = {{0, 1, 1},  {1, 1, 1}, {3, 8, 1},
                                  {5, 32, 1}, {2, 3, 1}, {1, 1, 2}};
  constexpr std::pair<const char*, const char*> places[] = {
      {"shared", "%r3"}, {"shared", "%x0"}, {"global", "%x1"}, {"local", "%x2"}};
  for (const auto& [space, address] : places) {
    for (const auto& [first, divisor, step] : patterns) {
      const std::string body = fmt::format(
          ".local .b32 l[80]; mov.b32 %r8, 0;"
          "again: div.u32 %r0, %t, {3}; mad.lo.u32 %r0, %r0, {4}, {2}; mad.lo.u32 %r3, %r0, 4, s;"
          "cvt.u64.u32 %x0, %r3; mad.wide.u32 %x1, %r0, 4, g; mad.wide.u32 %x2, %r0, 4, l;"
          "add.u32 %r1, %r0, %r8; st.{0}.b32 [{1}], %r1; bar.sync 0; ld.{0}.b32 %r2, [{1}];"
          "ld.volatile.{0}.b32 %r4, [{1}]; add.u32 %r8, %r8, 100; setp.lt.u32 %p0, %r8, 200;"
          "@%p0 bra again; add.u32 %r2, %r2, %r4; st.b32 [%own], %r2;",
          space, address, first, divisor, step);
      const auto results = results_of(body, 32, ".shared .b32 s[80]; .global .b32 g[80];");
      for (unsigned lane = 0; lane < 32; ++lane) {
        ASSERT_EQ(results[lane], 2 * (100 + first + lane / divisor * step)) << body;
      }
    }
  }
}

TEST(Memory, LanesOfOneAccessMayReachDifferentAllocations) {
  EXPECT_THAT(results_of("setp.eq.u32 %p0, %t, 1; selp.b64 %x0, a, b, %p0; ld.b32 %r0, [%x0];"
                         "st.b32 [%own], %r0;",
                         3, ".global .b32 a = 4; .const .b32 b = 9;"),
              ElementsAre(9, 4, 9));
}

TEST(Memory, WideRegistersMoveWhole) {
  EXPECT_THAT(results_of(".reg .b128 q, old, same; .reg .v4 .b32 v; ld.global.b128 same, [g];"
                         "mov.b128 q, {0x600000005, 0x800000007};"
                         "atom.cas.b128 old, [g], same, q; atom.cas.b128 old, [g], same, same;"
                         "mov.b128 {%x0, %x1}, old; st.v2.b64 [%out], {%x1, %x0};"
                         "ld.v4.b32 v, [%out]; setp.eq.u32 %p0, %t, 0; @%p0 st.b32 [%out], v.w;",
                         4, ".global .align 16 .b32 g[4] = {1, 2, 3, 4};"),
              ElementsAre(6, 8, 5, 6));
}

TEST(Memory, AKernelsParametersAreGlobalMemoryToo) {
  EXPECT_THAT(results_of("cvta.param.u64 %x0, out; isspacep.global %p0, %x0;"
                         "cvta.to.global.u64 %x0, %x0; ld.global.b64 %x1, [%x0];"
                         "@%p0 st.b32 [%x1], 1;",
                         1),
              Each(1));
}

TEST(Memory, PrintfLeavesConversionsPastItsLastArgumentAsWritten) {
  std::string format;
  for (unsigned i = 0; i < 33; ++i) format += "37, 100, ";
  Simulation simulation{kernel_ptx(
      "call (%r0), vprintf, (format, %out);",
      fmt::format(".extern .func vprintf(); .global .b8 format[] = {{{}37, 37, 0}};", format))};
  simulation.run("k", {}, simulation.device.allocate<unsigned>(33).data());
  EXPECT_EQ(simulation.device.output, std::string(32, '0') + "%d%");
}

TEST(Memory, AtomicsOfSeveralWorkersAllCount) {
  Simulation simulation{kernel_ptx("red.add.f32 [%out], 1.0; atom.inc.u32 %r0, [%out+4], -1;"), 4};
  const auto out = simulation.device.allocate<unsigned>(2);
  simulation.run("k", {.grid = {2000}, .block = {64}}, out.data());
  EXPECT_THAT(out, ElementsAre(std::bit_cast<unsigned>(128000.0F), 128000));
}

}  // namespace
}  // namespace cujit::sim::testing
