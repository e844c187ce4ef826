#include <sys/wait.h>
#include <unistd.h>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::_;
using testing::ContainsRegex;
using testing::Eq;

/// Leaves the driver unopened in the child, so that its body can choose one.
class Process : public testing::Test {
 protected:
  void SetUp() override {
    if (GTEST_FLAG_GET(internal_run_death_test).empty() && !available()) {
      GTEST_SKIP() << "needs a GPU, or `cujit sim`";
    }
  }
};

TEST_F(Process, ADriverOfTheTwelveSeriesRunsSaxpyAndNamesWhatItLacks) {
  const auto body = [] {
    configure({.driver = OLD_DRIVER});
    const Device device{0};
    const Stream stream{device};
    const Kernel saxpy = Program{common_source}.kernel(device, "saxpy<float>");
    const auto y = stream.upload(std::vector{4.0f, 5.0f});
    stream.launch(saxpy, cover(2), 2.0f, stream.upload(std::vector{1.0f, 2.0f}), y, 2);
    EXPECT_EQ(stream.download(y), (std::vector{6.0f, 9.0f}));
    EXPECT_ERROR(Kernel::borrow(device, saxpy.native()), DriverError,
                 "cuFuncGetName needs a driver for CUDA 12.3");
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

TEST_F(Process, TracingPrintsEachCallWithItsResult) {
  const auto body = [] {
    setenv("CUJIT_TRACE", "1", 1);
    const DevicePtr<char> memory{Device{0}, 4321};
  };
  EXPECT_IN_NEW_PROCESS(body, ContainsRegex("cuInit\\(0\\) = CUDA_SUCCESS.*"
                                            "cuMemAlloc\\(0x[0-9a-f]+, 4321\\) = CUDA_SUCCESS"));
}

TEST_F(Process, NoVisibleDeviceIsACountOfZeroAndAClearError) {
  const auto body = [] {
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    EXPECT_FALSE(available());
    EXPECT_EQ(Device::count(), 0);
    EXPECT_ERROR(Device{0}, DriverError, "CUDA_VISIBLE_DEVICES");
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

// Constructed before the driver starts, so destroyed after it has shut down.
DevicePtr<int> early_memory;
std::optional<Stream> early_stream;

TEST_F(Process, StaticOwnersExitQuietly) {
  const auto body = [] {
    const Device device{0};
    static const PinnedPtr<int> late_memory{device, 16};
    static const Kernel add = Program{common_source}.kernel(device, "add");
    early_stream.emplace(device);
    early_memory = early_stream->upload(counting(16));
    early_stream->launch(add, cover(16), early_memory, 1, 16);
  };
  EXPECT_IN_NEW_PROCESS(body, Eq(""));
}

TEST_F(Process, UseAfterForkSaysSoAndTheChildExitsQuietly) {
  const auto body = [] {
    const Stream stream{Device{0}};
    auto memory = stream.upload(counting(4));
    stream.synchronize();
    if (const pid_t child = fork(); child != 0) {
      int status = -1;
      waitpid(child, &status, 0);
      EXPECT_EQ(status, 0);
      EXPECT_EQ(stream.download(memory), counting(4));
      return;
    }
    EXPECT_FALSE(available());
    EXPECT_ERROR(stream.synchronize(), Error, "after fork");
    EXPECT_ERROR(Device{0}, Error, "after fork");
    memory.reset();
    _exit(HasFailure() ? 1 : 0);
  };
  EXPECT_IN_NEW_PROCESS(body, Eq(""));
}

TEST_F(Process, ResetIsRefusedWhileObjectsLiveAndThenStartsAfresh) {
  const auto body = [] {
    const Context context{Device{0}};
    const Program program{"__device__ int runs; __global__ void run() { ++runs; }"};
    const auto count_runs = [&] {
      const Stream stream{context};
      const Kernel run = program.kernel(context, "run");
      stream.launch(run, {});
      EXPECT_ERROR(context.reset(), ArgumentError, "are alive");
      return stream.download(stream.upload(run.module().global<int>("runs"))).front();
    };
    EXPECT_EQ(count_runs(), 1);
    context.reset();
    EXPECT_EQ(count_runs(), 1);

    for (const auto& make : std::vector<std::function<std::shared_ptr<void>()>>{
             [&] { return std::make_shared<Event>(context); },
             [&] { return std::make_shared<PinnedPtr<int>>(context, 1); },
             [&] { return std::make_shared<Kernel>(program.kernel(context, "run")); }}) {
      const auto object = make();
      EXPECT_ERROR(context.reset(), ArgumentError, "are alive");
    }
    context.reset();
  };
  EXPECT_IN_NEW_PROCESS(body, Eq(""));
}

TEST_F(Process, PrimaryFlagsCanBeSetBeforeTheContextStarts) {
  const auto body = [] {
    Context::set_primary_flags(Device{0}, {.schedule = Schedule::sleep});
    EXPECT_EQ(Context{Device{0}}.flags().schedule, Schedule::sleep);
  };
  EXPECT_IN_NEW_PROCESS(body, _);
}

}  // namespace
}  // namespace cujit::test
