#include <set>
#include <unordered_set>

#include <cujit/format.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::MatchesRegex;
using DeviceTest = GpuTest;

TEST_F(DeviceTest, DescribesItself) {
  EXPECT_FALSE(device.name().empty());
  EXPECT_THAT(device.uuid().to_string(),
              MatchesRegex("GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
  EXPECT_THAT(device.pci_bus_id(), MatchesRegex("[0-9A-Fa-f]+:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\\.0"));
  EXPECT_GE(device.arch(), (Arch{5, 0}));
  EXPECT_GE(Device::driver_version(), 12000);
  EXPECT_NE(device.compute_mode(), ComputeMode::prohibited);
  EXPECT_LE(device.free_memory(), device.total_memory());
  EXPECT_EQ(Device::borrow(device.native()), device);
}

TEST_F(DeviceTest, ListsEachAttributeOnceUnderItsName) {
  std::set<std::string_view> names;
  for (const DeviceAttribute& attribute : device.attributes()) {
    EXPECT_TRUE(names.insert(attribute.name).second) << attribute.name;
    EXPECT_EQ(attribute.value, device.attribute(attribute.id)) << attribute.name;
  }
  EXPECT_GT(names.size(), 120U);
  EXPECT_TRUE(names.contains("max_shared_memory_per_block_optin"));
  EXPECT_EQ(device.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE), 32);
}

TEST_F(DeviceTest, AMissingDeviceIsAnErrorAtTheCallersLine) {
  EXPECT_ERROR(Device{-1}, ArgumentError, "there is no device -1");
  EXPECT_ERROR(Device{Device::count()}, ArgumentError, fmt::format("device_test.cpp:{}", __LINE__));
}

TEST_F(DeviceTest, ADriverErrorHasTheCallTheNameTheTextAndTheLine) {
  try {
    context.set_limit(CU_LIMIT_STACK_SIZE, std::size_t{1} << 40);
    FAIL();
  } catch (const DriverError& error) {
    EXPECT_EQ(error.code(), CUDA_ERROR_INVALID_VALUE);
    EXPECT_STREQ(error.call(), "cuCtxSetLimit");
    EXPECT_FALSE(error.is_sticky());
    EXPECT_THAT(error.what(), MatchesRegex("cuCtxSetLimit failed with CUDA_ERROR_INVALID_VALUE: "
                                           "invalid argument.*at .*device_test.cpp:[0-9]+"));
  }
}

TEST_F(DeviceTest, TheHookSeesEveryCallAndItsResult) {
  std::vector<std::pair<std::string, CUresult>> calls;
  set_call_hook([&](const DriverCall& call) { calls.emplace_back(call.name, call.result); });
  device.attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  EXPECT_THROW(device.attribute(CU_DEVICE_ATTRIBUTE_MAX), DriverError);
  set_call_hook(nullptr);
  device.name();
  EXPECT_THAT(
      calls, testing::ElementsAre(testing::Pair("cuDeviceGetAttribute", CUDA_SUCCESS),
                                  testing::Pair("cuDeviceGetAttribute", CUDA_ERROR_INVALID_VALUE)));
}

TEST_F(DeviceTest, ValuesCompareHashAndPrint) {
  const std::vector<Device> all = Device::all();
  EXPECT_EQ(std::unordered_set<Device>(all.begin(), all.end()).size(), all.size());
  EXPECT_EQ((std::unordered_set<Context>{context, device}).size(), 1U);
  EXPECT_EQ((std::unordered_set<Stream>{stream, stream, Stream{device}}).size(), 2U);
  EXPECT_EQ((std::unordered_set<Dim3>{4, {4, 1}, {1, 4}}).size(), 2U);
  EXPECT_EQ((std::unordered_set<Arch>{{9, 0}, {9, 0, 'a'}, Arch::parse("sm_90")}).size(), 2U);
  EXPECT_EQ((std::unordered_set<Uuid>{device.uuid(), device.uuid(), Uuid{}}).size(), 2U);

  EXPECT_EQ(fmt::format("{}", device), "device 0 (" + device.name() + ")");
  EXPECT_EQ(fmt::format("{:>7}", Arch{9, 0, 'a'}), " sm_90a");
  EXPECT_EQ(fmt::format("{}", cover({100, 3}, 32)), "grid (4, 3, 1), block (32, 1, 1)");
  EXPECT_EQ(fmt::format("{}", kernel("add")), "add(int*, int, int)");
}

}  // namespace
}  // namespace cujit::test
