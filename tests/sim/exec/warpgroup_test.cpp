#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

/// Runs `body` over a tile of ones, whose descriptor is %x0. Each of its MMA adds 16 to %r0 to %r3,
/// which start at 0. Gives each thread's %r0.
Outcome run_group(std::string body, unsigned threads = 128, std::string_view target = "sm_90a",
                  std::string_view globals = {}) {
  for (std::size_t at = 0; (at = body.find("MMA")) != std::string::npos;) {
    body.replace(at, 3, "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16");
  }
  std::string text = kernel_ptx(
      ".shared .align 128 .b32 tile[32]; mov.u32 %r8, tile; bfe.u32 %r7, %r8, 4, 14;"
      "cvt.u64.u32 %x0, %r7; and.b32 %r7, %t, 31; mad.lo.u32 %r8, %r7, 4, %r8;"
      "st.shared.b32 [%r8], 0x3c003c00; fence.proxy.async; bar.sync 0; mov.b32 %r0, 0;"
      "mov.b32 %r1, 0; mov.b32 %r2, 0; mov.b32 %r3, 0; wgmma.fence.sync.aligned;" +
          body + "cvt.rni.u32.f32 %r8, %r0; st.b32 [%own], %r8;",
      globals);
  Simulation simulation{text.replace(text.find("sm_90"), 5, target)};
  const auto out = simulation.device.allocate<unsigned>(threads);
  LaunchResult result = simulation.run("k", {.block = {threads}}, out.data());
  return {std::move(result), {out.begin(), out.end()}};
}

const std::string product = "MMA {%r0, %r1, %r2, %r3}, %x0, %x0, 1, 1, 1, 0, 0;";
const std::string commit = "wgmma.commit_group.sync.aligned;";
const std::string wait_all = "wgmma.wait_group.sync.aligned 0;";

TEST(Warpgroup, ResultsArriveAtTheWaitForTheirGroup) {
  EXPECT_THAT(run_group(product + commit + wait_all).out, Each(16));
  EXPECT_THAT(run_group(product + commit).out, Each(0));
  EXPECT_THAT(run_group(product + wait_all).out, Each(0));
  EXPECT_THAT(run_group(product + commit + "wgmma.wait_group.sync.aligned 1;").out, Each(0));
  EXPECT_THAT(run_group(product + commit + commit + "wgmma.wait_group.sync.aligned 1;").out,
              Each(16));
}

TEST(Warpgroup, OperandsAreReadAtTheWait) {
  EXPECT_THAT(run_group(product + commit + "st.shared.b32 [%r8], 0x40004000;" + wait_all).out,
              Each(64));
  EXPECT_THAT(run_group("mov.b32 %r4, 0x3c003c00;"
                        "MMA {%r0, %r1, %r2, %r3}, {%r4, %r4, %r4, %r4}, %x0, 1, 1, 1, 0;" +
                        commit + "add.u32 %r4, %r4, 0x04000400;" + wait_all)
                  .out,
              Each(32));
}

TEST(Warpgroup, OneWarpsWaitFreesTheOperandsOfAllFour) {
  EXPECT_THAT(run_group(product + commit + wait_all + "st.shared.b32 [%r8], 0;").out, Each(16));
}

TEST(Warpgroup, ACopyInFlightIsAnotherNameForTheResult) {
  EXPECT_THAT(run_group(product + commit +
                        "mov.b32 %r5, %r0; mov.b32 %r0, 0;"
                        "MMA {%r1, %r5, %r2, %r3}, %x0, %x0, 1, 1, 1, 0, 0;" +
                        commit + "mov.b32 %r0, %r5;" + wait_all)
                  .out,
              Each(32));
}

TEST(Warpgroup, ResultsInFlightCanBeSplitAndJoined) {
  const std::string split = ".reg .b16 low, high; mov.b32 {low, high}, %r0; mov.b32 %r0, 0;";
  const std::string join = "mov.b32 %r0, {low, high};";
  EXPECT_THAT(run_group(product + commit + split + wait_all + join).out, Each(16));
  EXPECT_THAT(run_group(product + split + join + product + commit + wait_all).out, Each(32));
  EXPECT_THAT(run_group(product + commit + "mov.b64 %x1, {%r5, %r0}; mov.b64 %x2, %x1;" + wait_all +
                        "mov.b64 {%r5, %r0}, %x2;")
                  .out,
              Each(16));
}

TEST(Warpgroup, AnyNumberMayBeIssuedBeforeAWait) {
  EXPECT_THAT(run_group("mov.b32 %r5, 0; again:" + product +
                            "add.u32 %r5, %r5, 1; setp.lt.u32 %p0, %r5, 300; @%p0 bra again;" +
                            commit + wait_all,
                        256)
                  .out,
              Each(4800));
}

TEST(Warpgroup, CallsAndCodeForDebuggingWaitAsPtxasMakesThem) {
  EXPECT_THAT(run_group(product + "call f;", 128, "sm_90a", ".func f() { ret; }").out, Each(16));
  EXPECT_THAT(run_group(product, 128, "sm_90a, debug").out, Each(16));
}

TEST(Warpgroup, ItNeedsAllFourWarps) {
  const std::string all = product + commit + wait_all;
  const std::string last_warp = "setp.ge.u32 %p0, %t, 96;";
  EXPECT_THAT(fault_of(run_group(all, 96).result), HasSubstr("all 128 threads"));
  EXPECT_THAT(fault_of(run_group(last_warp + "@%p0 exit;" + all).result), HasSubstr("has exited"));
  EXPECT_THAT(fault_of(run_group(last_warp + "@%p0 bar.sync 1;" + all).result),
              HasSubstr("deadlock: wgmma"));
}

TEST(Warpgroup, ADescriptorCannotLeaveSharedMemory) {
  EXPECT_THAT(fault_of(run_group("or.b64 %x0, %x0, 0x10000000000;" + product).result),
              HasSubstr("outside the block's shared memory"));
}

}  // namespace
}  // namespace cujit::sim::testing
