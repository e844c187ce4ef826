#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using Fault = GpuTest;

TEST_F(Fault, GivesOneStickyErrorAndUnwindsQuietly) {
  const auto body = [&] {
    set_error_handler([](const std::exception& error) { ADD_FAILURE() << error.what(); });
    std::optional<Event> event;
    try {
      const Stream mine{device};
      const Kernel crash = kernel("crash", "__global__ void crash(int* p) { *p = 1; }");
      const auto pooled = mine.upload(counting(8));
      const PinnedPtr<int> pinned{device, 8};
      const Event timer{device};
      Gate gate{mine};
      mine.launch(crash, {}, nullptr);
      mine.keep_alive(DevicePtr<int>{device, 8});
      event = mine.record();
      gate.open();
      mine.synchronize();
      ADD_FAILURE() << "the fault went unnoticed";
    } catch (const DriverError& error) {
      EXPECT_TRUE(error.is_sticky());
      EXPECT_EQ(error.code(), CUDA_ERROR_ILLEGAL_ADDRESS);
      EXPECT_THAT(error.what(), testing::HasSubstr("sticky"));
    }
    EXPECT_EQ(Event::pending_count(), 0U);
    EXPECT_ERROR(event->synchronize(), DriverError, "ILLEGAL_ADDRESS");
    EXPECT_ERROR(stream.wait(*event), DriverError, "ILLEGAL_ADDRESS");
  };
  EXPECT_IN_NEW_PROCESS(body, testing::Not(testing::HasSubstr("failed with")));
}

}  // namespace
}  // namespace cujit::test
