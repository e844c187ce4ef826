#include <sys/wait.h>
#include <unistd.h>

#include <cujit/graph.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

constexpr int nothing_failed = 77;

/// Pools, two streams, a callback, a graph and deferred releases; adds 11 to 0, 1, 2 and 3.
std::vector<int> compute(const Stream& stream, const Binary& binary) {
  const Kernel add = Module{stream.context(), binary}.kernel("add");
  const Stream side{stream.context()};
  const auto values = stream.upload(counting(4));
  side.wait(stream);
  side.callback([kept = std::make_shared<int>()] { ++*kept; });
  side.launch(add, cover(4), values, 1, 4);
  stream.wait(side);
  stream.launch(Graph::capture(stream, [&] {
    const auto scratch = stream.alloc<int>(4);
    stream.copy(values, scratch);
    stream.launch(add, cover(4), scratch, 10, 4);
    stream.copy(scratch, values);
  }));
  const PinnedPtr<int> result{stream.context(), 4};
  stream.copy(values, result);
  return download(result);
}

/// Has the simulator fail one call, and gives the process's exit status.
int compute_with_failure(int call_number, const Binary& binary) {
  alarm(60);
  setenv("CUJIT_SIM_FAIL", std::to_string(call_number).c_str(), 1);
  static std::string failed;
  static std::atomic<int> reports{0};
  set_error_handler([](const std::exception&) { ++reports; });
  set_call_hook([](const DriverCall& call) {
    if (call.result == CUDA_ERROR_UNKNOWN) failed = call.name;
  });

  if (!available() && failed.empty()) return nothing_failed;

  std::optional<Stream> stream;
  try {
    stream.emplace(Device{0});
    EXPECT_EQ(compute(*stream, binary), counting(4, 11)) << failed;
  } catch (const DriverError& error) {
    EXPECT_EQ(error.call(), failed);
  }
  if (failed.empty()) return testing::Test::HasFailure() ? 1 : nothing_failed;

  // Nothing but the call itself can end a capture.
  if (!stream || failed == "cuStreamEndCapture") stream.emplace(Device{0});
  std::vector<int> again;
  EXPECT_NO_THROW(again = compute(*stream, binary)) << failed;
  EXPECT_EQ(again, counting(4, 11)) << failed;
  EXPECT_LE(reports, 1) << failed;
  return testing::Test::HasFailure() ? 1 : 0;
}

/// What `body` returns in a fork of this process; -1 if that did not exit.
template <class Body>
int status_of_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const int status = body();
    std::fflush(nullptr);
    _exit(status);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status)) return -1;
  return WEXITSTATUS(status);
}

TEST(FailingCall, AnyOneGivesItsErrorOrTheRightResultAndTheWorkCanBeRepeated) {
  const Binary binary = Program{common_source}.compile({.arch = Arch{7, 5}});
  // The hook is not shown the probe for a host callback, so one quiet run is not yet the end.
  int last_failed = 0;
  for (int call_number = 1; call_number <= last_failed + 20; ++call_number) {
    const int status = status_of_child([&] { return compute_with_failure(call_number, binary); });
    if (status == nothing_failed && call_number == 1) {
      GTEST_SKIP() << "needs `cujit sim`, which can make calls fail";
    }
    if (status == nothing_failed) continue;
    ASSERT_EQ(status, 0) << "with CUJIT_SIM_FAIL=" << call_number;
    last_failed = call_number;
  }
  EXPECT_GT(last_failed, 150) << "the sweep ended before the work did";
}

TEST(FailingCall, ANodeWhoseAttributeIsRefusedIsLeftOutOfTheGraph) {
  const int status = status_of_child([] {
    setenv("CUJIT_SIM_FAIL", "cuGraphKernelNodeSetAttribute", 1);
    if (!available() || !Device{0}.is_simulated()) return nothing_failed;
    const Device device{0};
    const Kernel add = Program{common_source}.kernel(device, "add");
    Watched watched{device, 1};
    GraphBuilder builder{device};
    const GraphNode first = builder.launch({}, add, {}, nullptr, 1, 0);
    EXPECT_ERROR(builder.launch({first}, add, {.cooperative = true}, watched.memory, 1, 1),
                 DriverError, "cuGraphKernelNodeSetAttribute");
    watched.memory.reset();
    EXPECT_TRUE(watched.freed());
    EXPECT_EQ(builder.build().node_count(), 1U);
    return HasFailure() ? 1 : 0;
  });
  if (status == nothing_failed) GTEST_SKIP() << "needs `cujit sim`, which can make calls fail";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace cujit::test
