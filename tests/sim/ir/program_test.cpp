#include "sim/ir/program.hpp"

#include <gmock/gmock.h>

namespace cujit::sim::ir {
namespace {

std::string lowered(const std::string& body) {
  const std::string text =
      ".version 8.7\n.target sm_90\n.address_size 64\n.entry k(.param .u64 out) {"
      ".reg .pred %p; .reg .b32 %r, %s; .reg .b64 %x;" +
      body + "}";
  const PtxSource source{text};
  return print(build({&source, 1}).functions[0]);
}

TEST(Ir, GivesEachInstructionItsOperationAndType) {
  EXPECT_EQ(lowered("ld.param.u64 %x, [out]; mov.u32 %r, %tid.y; setp.ge.s32 %p, %r, 7;"
                    "fma.rz.ftz.f32 %s, %r, %r, 0f3F800000; cvt.s64.s32 %x, %s;"
                    "@!%p st.release.gpu.global.u32 [%x+8], %s;"),
            R"(kernel k
block0:
  %x = load_parameter.u64
  %r = special.%tid.u32 +1
  %p = compare.lt.not.s32 %r, 7
  %s = mad.rz.ftz.f32 %r, %r, 0x3f800000
  %x = convert.s64.s32 %s
  @!%p store.global.release.gpu.u32 [%x+8], %s
  exit
)");
}

TEST(Ir, OrdersBlocksSoThatLanesMeetAgain) {
  EXPECT_EQ(lowered("@%p bra rare; join: add.u32 %r, %r, 2; exit; dead: trap;"
                    "rare: add.u32 %r, %r, 1; bra join;"),
            R"(kernel k
block0:
  @!%p jump block2
block1:
  %r = add.u32 %r, 1
  nothing
block2:
  %r = add.u32 %r, 2
  exit
)");
}

TEST(Ir, GivesALoopOneWayBack) {
  const std::string text = lowered("top: @%p bra top; add.u32 %r, %r, 1; @!%p bra top;");
  const std::size_t first = text.find("jump block1");
  EXPECT_NE(first, std::string::npos) << text;
  EXPECT_EQ(first, text.rfind("jump block1")) << text;
}

TEST(Ir, DropsOnlyTheResultsOfAtomicsThatNothingReads) {
  EXPECT_THAT(lowered("atom.global.add.u32 %r, [%x], 1; atom.global.max.u32 %s, [%x], %s;"),
              testing::AllOf(testing::HasSubstr("\n  atomic.add."),
                             testing::HasSubstr("%s = atomic.max.")));
}

}  // namespace
}  // namespace cujit::sim::ir
