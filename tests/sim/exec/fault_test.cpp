#include <thread>

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

TEST(Fault, EachBadAccessHasItsKindThreadAndLine) {
  struct Case {
    const char* instruction;
    FaultKind kind;
    const char* message;
  };
  const Case cases[] = {
      {"ld.global.b32 %r0, [16];", FaultKind::illegal_address, "load from global address 0x10"},
      {"st.b8 [%out+256], 1;", FaultKind::illegal_address, "outside every allocation"},
      {"ld.b64 %x0, [%out+-8];", FaultKind::illegal_address, "outside every allocation"},
      {"ld.b64 %x0, [-8];", FaultKind::illegal_address, "outside every allocation"},
      {"ld.b32 %r0, [%out+2];", FaultKind::misaligned_address, "misaligned"},
      {"st.v4.b32 [%out+8], {1, 2, 3, 4};", FaultKind::misaligned_address, "16-byte store"},
      {"st.shared.b32 [s+4096], 1;", FaultKind::illegal_address, "the block's shared memory"},
      {"ld.shared.b32 %r0, [s+2];", FaultKind::misaligned_address, "shared address"},
      {"st.local.b32 [l+1000000], 1;", FaultKind::illegal_address, "the thread's stack"},
      {"atom.add.u32 %r0, [l], 1;", FaultKind::invalid_address_space, "atomic on local"},
      {"ld.param.b32 %r0, [out+4096];", FaultKind::illegal_address, "the kernel's parameters"},
      {"st.b32 [out], 1;", FaultKind::illegal_address, "read-only"},
      {"call %out;", FaultKind::invalid_pc, "no function"},
      {"call forever;", FaultKind::stack_overflow, "stack overflow in forever"},
      {"alloca.u64 %x0, 2000;", FaultKind::stack_overflow, "1024 bytes"},
      {"brx.idx 1, table;", FaultKind::invalid_pc, "branch table"},
      {"bar.sync 16;", FaultKind::illegal_instruction, "barrier 16"},
      {"call (%r0), vprintf, (8, 0);", FaultKind::illegal_address, "1-byte load"},
      {"call free, (%out);", FaultKind::illegal_address, "no live result of malloc"},
      {"trap;", FaultKind::trap, "trap"},
  };
  for (const auto& [instruction, kind, message] : cases) {
    const LaunchResult result =
        run_ptx(fmt::format(".shared .b32 s[8]; .local .b32 l; table: .branchtargets end;"
                            "setp.eq.u32 %p0, %t, 37; setp.eq.and.u32 %p0, %ctaid.y, 2, %p0;"
                            "@%p0 {} end:",
                            instruction),
                {.grid = {1, 3}, .block = {64}},
                ".extern .func vprintf(); .extern .func free(); .func forever() { call forever; }")
            .result;
    ASSERT_TRUE(result.fault) << instruction;
    EXPECT_EQ(result.fault->kind, kind) << instruction;
    EXPECT_THAT(fault_of(result),
                AllOf(HasSubstr(message), HasSubstr("in k, block (0,2,0), thread (37,0,0)"),
                      HasSubstr(kind == FaultKind::stack_overflow ? "PTX line" : "PTX line 6")));
  }
}

TEST(Fault, AWholeWarpThatRunsOneElementOverIsCaught) {
  // The first rounds are in bounds, so that the last meets the paths for contiguous accesses.
  for (const char* access : {"ld.global.b32 %r0, [%own];", "st.global.b32 [%own], 1;"}) {
    const auto [result, out] = run_ptx(
        fmt::format("again: {} add.u64 %own, %own, 4; bra again;", access), {.block = {32}});
    EXPECT_EQ(result.fault.value().thread.x, 31);
  }
  for (const char* access : {"ld.shared.b32 %r0, [%r1];", "st.shared.b32 [%r1], 1;"}) {
    const auto [result, out] =
        run_ptx(fmt::format(".shared .b32 s[32]; mov.u32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1;"
                            "again: {} add.u32 %r1, %r1, 4; bra again;",
                            access),
                {.block = {32}});
    EXPECT_EQ(result.fault.value().thread.x, 31);
  }
}

TEST(Fault, AnInstructionLosesTheMemoryThatItsThreadFrees) {
  const LaunchResult result =
      run_ptx("call (%x0), malloc, (16); again: st.b32 [%x0], 1; call free, (%x0); bra again;", {},
              ".extern .func malloc(); .extern .func free();")
          .result;
  EXPECT_THAT(fault_of(result), HasSubstr("4-byte store"));
}

TEST(Fault, ReadOnlyMemoryIsNotWritten) {
  Simulation simulation{kernel_ptx("ld.b32 %r0, [%own]; st.b32 [%own], 1;")};
  const auto out = simulation.device.allocate<unsigned>(32, false);
  EXPECT_THAT(fault_of(simulation.run("k", {.block = {32}}, out.data())), HasSubstr("read-only"));
  EXPECT_THAT(out, Each(0));
}

TEST(Fault, NamesTheSourceLineWithWhereItWasInlinedAndCalled) {
  const LaunchResult result = run_ptx(".loc 1 30 1\ncall f;", {},
                                      ".file 1 \"k.cu\" .file 2 \"a.cuh\" .func f() { .loc 1 20 3 "
                                      ".loc 2 7 1, function_name name, inlined_at 1 20 3 trap; }")
                                  .result;
  EXPECT_THAT(fault_of(result), HasSubstr("at a.cuh:7, from k.cu:20, from k.cu:30"));
}

TEST(Fault, ADeadlockTellsWhoWaitsWhere) {
  const LaunchResult result =
      run_ptx("setp.lt.u32 %p0, %t, 40; @%p0 bra low;\nbar.sync 1; ret;\nlow: bar.sync 0;",
              {.block = {64}})
          .result;
  EXPECT_EQ(result.fault.value().kind, FaultKind::deadlock);
  EXPECT_THAT(fault_of(result), AllOf(HasSubstr("40 wait in barrier 0 at PTX line 8"),
                                      HasSubstr("24 wait in barrier 1 at PTX line 7")));
}

TEST(Fault, CancellingStopsAnEndlessKernel) {
  for (const char* body : {"again: bra again;", "again: bar.sync 0; bra again;",
                           "again: ld.volatile.b32 %r0, [%out]; bra again;", "call f, (60);"}) {
    std::atomic<bool> cancel = false;
    const std::jthread canceller{[&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
      cancel = true;
    }};
    const LaunchResult result =
        run_ptx(body, {.grid = {3}, .block = {64}, .stack_limit = 4096, .cancel = &cancel},
                ".func f(.reg .b32 n) { .reg .pred p; setp.eq.u32 p, n, 0; @p ret;"
                "sub.u32 n, n, 1; call f, (n); call f, (n); }")
            .result;
    EXPECT_EQ(result.fault.value().kind, FaultKind::cancelled) << body;
  }
}

}  // namespace
}  // namespace cujit::sim::testing
