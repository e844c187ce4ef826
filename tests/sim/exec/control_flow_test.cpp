#include <random>
#include <thread>

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

TEST(ControlFlow, LanesMeetAgainAfterABranchToColdCode) {
  EXPECT_THAT(results_of("setp.lt.u32 %p0, %t, 5; @%p0 bra cold;"
                         "join: activemask.b32 %r0; st.b32 [%own], %r0; ret;"
                         "cold: add.u32 %r1, %t, 1; bra join;",
                         32),
              Each(~0U));
}

TEST(ControlFlow, LanesStartEachRoundOfALoopTogether) {
  EXPECT_THAT(results_of("mov.b32 %r1, 0; mov.b32 %r2, -1;"
                         "top: activemask.b32 %r0; and.b32 %r2, %r2, %r0; add.u32 %r1, %r1, 1;"
                         "setp.eq.u32 %p1, %r1, 5000; @%p1 bra done;"
                         "setp.lt.u32 %p0, %t, 5; @%p0 bra top; add.u32 %r3, %t, 1; bra top;"
                         "done: st.b32 [%own], %r2;",
                         32),
              Each(~0U));
}

TEST(ControlFlow, LanesThatLeaveALongLoopEarlyWaitForTheRest) {
  EXPECT_THAT(results_of("mul.lo.u32 %r1, %t, 1000; top: sub.s32 %r1, %r1, 1;"
                         "setp.gt.s32 %p0, %r1, 0; @%p0 bra top;"
                         "activemask.b32 %r0; st.b32 [%own], %r0;",
                         32),
              Each(~0U));
}

TEST(ControlFlow, AShuffleJoinsLanesAtDifferentInstructions) {
  EXPECT_THAT(results_of("setp.lt.u32 %p0, %t, 2; @%p0 bra low;"
                         "add.u32 %r1, %t, 10; shfl.sync.bfly.b32 %r0, %r1, 2, 31, 15;"
                         "st.b32 [%own], %r0; ret;"
                         "low: shfl.sync.bfly.b32 %r2, %t, 2, 31, 15; st.b32 [%own], %r2;",
                         4),
              ElementsAre(12, 13, 0, 1));
}

TEST(ControlFlow, ThreadsThatExitDoNotHoldUpABarrier) {
  EXPECT_THAT(results_of("setp.ge.u32 %p0, %t, 40; @%p0 st.b32 [%own], 40; @%p0 exit;"
                         "bar.red.popc.u32 %r0, 0, !%p0; st.b32 [%own], %r0;",
                         128),
              Each(40));
}

TEST(ControlFlow, ABranchTableSendsEachLaneItsOwnWay) {
  EXPECT_THAT(results_of("cases: .branchtargets a, b, a; setp.lt.u32 %p0, %t, 3;"
                         "@%p0 brx.idx %t, cases; st.b32 [%own], 9; ret;"
                         "a: st.b32 [%own], 1; ret; b: st.b32 [%own], 2;",
                         4),
              ElementsAre(1, 2, 1, 9));
}

TEST(ControlFlow, AllocaGivesEachLaneItsOwnAmountUntilRestored) {
  EXPECT_THAT(results_of("mov.b32 %r1, 0; mul.wide.u32 %x2, %t, 200; top: stacksave.u64 %x0;"
                         "alloca.u64 %x1, %x2, 16; alloca.u64 %x3, 8, 8; st.local.b32 [%x3], %t;"
                         "ld.local.b32 %r0, [%x3]; stackrestore.u64 %x0; add.u32 %r1, %r1, 1;"
                         "setp.lt.u32 %p0, %r1, 50; @%p0 bra top; st.b32 [%own], %r0;",
                         4),
              ElementsAre(0, 1, 2, 3));
}

TEST(ControlFlow, ABlockMayWaitForALaterOne) {
  for (const unsigned threads : {1U, 3U}) {
    Simulation simulation{kernel_ptx("red.add.u32 [%out], 1; wait: ld.volatile.b32 %r0, [%out];"
                                     "setp.lt.u32 %p0, %r0, 3200; @%p0 bra wait;"),
                          threads};
    const auto out = simulation.device.allocate<unsigned>(1);
    EXPECT_EQ(fault_of(simulation.run("k", {.grid = {50}, .block = {64}}, out.data())), "");
    EXPECT_EQ(out[0], 3200);
  }
}

TEST(ControlFlow, ALoadThatBypassesTheCacheMayPoll) {
  for (const std::string_view hint : {"cv", "cg"}) {
    Simulation simulation{kernel_ptx(fmt::format(
        "mov.u32 %r1, 0; red.add.u32 [%out], 1;"
        "wait: ld.global.{}.b32 %r0, [%out]; add.u32 %r1, %r1, 1;"
        "setp.gt.u32 %p1, %r1, 100000; @%p1 trap; setp.lt.u32 %p0, %r0, 256; @%p0 bra wait;",
        hint))};
    const auto out = simulation.device.allocate<unsigned>(1);
    EXPECT_EQ(fault_of(simulation.run("k", {.grid = {4}, .block = {64}}, out.data())), "") << hint;
  }
}

TEST(ControlFlow, LaunchesThatShareAPoolMakeProgressTogether) {
  Simulation simulation{kernel_ptx("red.add.u32 [%out], 1; wait: ld.volatile.b32 %r0, [%out];"
                                   "setp.lt.u32 %p0, %r0, 12; @%p0 bra wait;"),
                        2};
  const auto out = simulation.device.allocate<unsigned>(1);
  std::vector<std::jthread> streams(3);
  for (std::jthread& stream : streams) {
    stream = std::jthread{[&] { simulation.run("k", {.grid = {4}}, out.data()); }};
  }
  streams.clear();
  EXPECT_EQ(out[0], 12);
}

TEST(ControlFlow, EveryBlockRunsOnceAndEveryInstructionIsCounted) {
  Simulation simulation{kernel_ptx("red.add.u32 [%out], 1; ret;"), 3};
  const auto out = simulation.device.allocate<unsigned>(1);
  const LaunchResult result =
      simulation.run("k", {.grid = {101, 7, 11}, .block = {5, 7}}, out.data());
  EXPECT_EQ(out[0], 101 * 7 * 11 * 35);
  EXPECT_EQ(result.thread_instructions, out[0] * 5);
}

/// Straight code, then a jump if a bit is set. Any graph of these can arise, irreducible or not.
struct RandomBlock {
  unsigned to, from, factor, bit, target;
};

unsigned evaluate(const std::vector<RandomBlock>& blocks, unsigned thread) {
  std::array<unsigned, 6> values{thread, 1, 2, 3, 4, 5};
  unsigned fuel = 60;
  for (std::size_t i = 0; i < blocks.size() && --fuel != 0;) {
    const RandomBlock& block = blocks[i];
    values[block.to] += values[block.from] * block.factor + thread;
    i = block.bit == 0 || (values[block.to] >> block.bit & 1U) != 0 ? block.target : i + 1;
  }
  return values[0] ^ values[1] ^ values[2];
}

TEST(ControlFlow, LayoutAndRegisterSharingKeepTheMeaningOfAnyGraph) {
  std::mt19937 random{1};
  const auto below = [&](std::size_t bound) { return static_cast<unsigned>(random() % bound); };
  for (int round = 0; round < 400; ++round) {
    std::vector<RandomBlock> blocks(2 + below(14));
    std::string body = ".reg .b32 %u<16>, %v<16>; mov.b32 %r0, %t; mov.b32 %r8, 60;";
    for (unsigned i = 1; i < 6; ++i) body += fmt::format("mov.b32 %r{0}, {0};", i);
    for (unsigned i = 0; RandomBlock& block : blocks) {
      block = {below(6), below(6), below(999), below(6), below(blocks.size() + 1)};
      body += fmt::format(
          "b{0}: sub.u32 %r8, %r8, 1; setp.eq.u32 %p0, %r8, 0; @%p0 bra b{6};"
          "mad.lo.u32 %u{0}, %r{2}, {3}, %t; add.u32 %r{1}, %r{1}, %u{0};"
          "bfe.u32 %v{0}, %r{1}, {4}, 1; setp.ne.u32 %p1, %v{0}, 0; {7} bra b{5};",
          i, block.to, block.from, block.factor, block.bit, block.target, blocks.size(),
          block.bit == 0 ? "" : "@%p1");
      ++i;
    }
    body +=
        fmt::format("b{}: lop3.b32 %r0, %r0, %r1, %r2, 0x96; st.b32 [%own], %r0;", blocks.size());
    const std::vector<unsigned> results = results_of(body, 32);
    for (unsigned thread = 0; thread < 32; ++thread) {
      ASSERT_EQ(results[thread], evaluate(blocks, thread)) << body;
    }
  }
}

}  // namespace
}  // namespace cujit::sim::testing
