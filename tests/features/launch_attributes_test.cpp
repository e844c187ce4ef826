#include <cujit/graph.hpp>
#include <cujit/raw.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

class LaunchAttributes : public GpuTest {
 protected:
  void SetUp() override { SKIP_BELOW_SM_90(); }

  Kernel add = kernel("add");
  DevicePtr<int> values{device, counting(4)};
};

TEST_F(LaunchAttributes, ReachTheDriverAloneAndInGraphs) {
  const LaunchConfig config{.block = 4,
                            .priority = -1,
                            .l2_window = L2Window{values, 0.5F},
                            .sync_domain = SyncDomain::remote,
                            .cluster_scheduling = ClusterScheduling::spread};
  stream.launch(add, config, values, 1, 4);
  GraphBuilder builder{device};
  const GraphNode node = builder.launch({}, add, config, values, 1, 4);
  const Graph graph = builder.build();
  stream.launch(graph);
  EXPECT_EQ(stream.download(values), counting(4, 2));

  CUkernelNodeAttrValue value{};
  CUJIT_RAW(cuGraphKernelNodeGetAttribute)(node.native, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value);
  EXPECT_EQ(value.priority, -1);
  EXPECT_ERROR(graph.update(node, add, {.block = 4}, values, 1, 4), ArgumentError, "attribute");
}

TEST_F(LaunchAttributes, AreChecked) {
  EXPECT_ERROR(stream.launch(add, {.l2_window = L2Window{values, 2}}, values, 1, 1), ArgumentError,
               "hit_ratio is 2");
  const L2Window huge{DeviceSpan<int>::borrow(values.data(), 1 << 30)};
  EXPECT_ERROR(stream.launch(add, {.l2_window = huge}, values, 1, 1), ArgumentError,
               "max_access_policy_window_size");
}

TEST_F(LaunchAttributes, AProgrammaticLaunchSeesTheKernelBeforeItOnceItHasWaited) {
  const Kernel step = kernel("step", R"(__global__ void step(int* values) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    ++values[threadIdx.x];
  })");
  const LaunchConfig config{.block = 4, .programmatic = true};
  const auto steps = [&] {
    for (int i = 0; i < 20; ++i) stream.launch(step, config, values);
  };
  steps();
  stream.launch(Graph::capture(stream, steps));
  GraphBuilder builder{device};
  builder.fill({}, stream.alloc<int>(1), 0);
  for (int i = 0; i < 20; ++i) builder.launch({}, step, config, values);
  stream.launch(builder.build());
  EXPECT_EQ(stream.download(values), counting(4, 60));
}

TEST_F(LaunchAttributes, AProgrammaticLaunchStartsBeforeTheKernelAheadOfItEnds) {
  SKIP_IF_SIMULATED("a stream's kernels at once");
  const Module module = Program{R"(
    __global__ void first(volatile int* flag) {
      cudaTriggerProgrammaticLaunchCompletion();
      for (long long end = clock64() + 2000000000; flag[0] == 0 && clock64() < end;) {}
      flag[1] = flag[0];
    }
    __global__ void second(volatile int* flag) { flag[0] = 7; })"}
                            .module(device);
  const Kernel first = module.kernel("first");
  const Kernel second = module.kernel("second");
  const Stream another{device};
  stream.launch(first, {}, values);
  stream.launch(second, {.programmatic = true}, values);
  EXPECT_EQ(stream.download(values)[1], 7);
}

TEST_F(LaunchAttributes, OccupancyCountsClusters) {
  EXPECT_EQ(add.max_cluster_size({.block = 128}), 16);
  const int pairs = add.max_active_clusters({.block = 128, .cluster = Dim3{2}});
  EXPECT_GT(pairs, add.max_active_clusters({.block = 128, .cluster = Dim3{16}}));
  EXPECT_LE(2 * pairs, add.max_active_blocks(128) *
                           device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
}

TEST_F(LaunchAttributes, AClusterMayBeLargerThanThePortableSize) {
  const Kernel size =
      kernel("size", "__global__ void size(int* out) { *out = __clusterSizeInBlocks(); }");
  stream.launch(size, {.grid = 16, .cluster = Dim3{16}}, values);
  EXPECT_EQ(stream.download(values)[0], 16);
}

}  // namespace
}  // namespace cujit::test
