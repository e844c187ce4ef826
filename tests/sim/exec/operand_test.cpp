// Forms of operands that the differential test's recorded cases lack.

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

TEST(Operand, Lop3SetsItsPredicateThoughItsValueGoesToTheSink) {
  EXPECT_THAT(results_of("lop3.or.b32 _|%p0, %t, 1, 1, 0x80, 0; selp.b32 %r0, 7, 3, %p0;"
                         "st.b32 [%own], %r0;",
                         4),
              ElementsAre(3, 7, 3, 7));
}

TEST(Operand, TheOrderOfItsTypesTellsWhichWayAConversionGoes) {
  // 1 and 2 as e4m3, and then as bfloat16.
  EXPECT_THAT(results_of("cvt.rn.satfinite.bf16x2.e4m3x2 %r0, 0x3840; st.b32 [%own], %r0;", 1),
              Each(0x3f80'4000));
  EXPECT_THAT(results_of("cvt.rn.satfinite.e4m3x2.bf16x2 %r0, 0x3f804000; st.b32 [%own], %r0;", 1),
              Each(0x3840));
}

TEST(Operand, ASpecialRegisterCanBeNegated) {
  EXPECT_THAT(results_of("mov.pred %p0, !%is_explicit_cluster; @%p0 st.b32 [%own], 1;", 1),
              Each(1));
}

TEST(Operand, AResultRegisterIsReturnedThoughABlockHidesItsName) {
  EXPECT_THAT(results_of("call (%r0), f, (%t); st.b32 [%own], %r0;", 2,
                         ".func (.reg .b32 r) f(.reg .b32 t) { .reg .pred p; setp.eq.u32 p, t, 0;"
                         "mov.b32 r, 1; { .reg .b32 r; mov.b32 r, 9; @p ret; } mov.b32 r, 2; }"),
              ElementsAre(1, 2));
}

TEST(Operand, ARegisterOutlivesARoundOfALoopWhoseEndIsWrittenFirst) {
  EXPECT_THAT(results_of("mov.b32 %r0, 0; bra head;"
                         "tail: mov.b32 %r1, 5; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 2;"
                         "@%p0 bra head; ret;"
                         "head: mov.b32 %r2, 9; st.b32 [%own], %r2; st.b32 [%own], %r1; bra tail;",
                         1),
              Each(5));
}

}  // namespace
}  // namespace cujit::sim::testing
