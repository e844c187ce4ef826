#include "fixture.hpp"

namespace {

using Streams = Runtime;

TEST_F(Streams, AreOrderedByEvents) {
  cudaStream_t other = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  float milliseconds = -1;
  ASSERT_OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  ASSERT_OK(cudaEventCreate(&start));
  ASSERT_OK(cudaEventCreate(&end));
  EXPECT_FAILS(InvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
  kernels::add(data, 2, 1, 1, 0, stream);
  EXPECT_OK(cudaEventRecord(start, stream));
  EXPECT_OK(cudaStreamWaitEvent(other, start));
  kernels::add(data, 3, 1, 1, 0, other);
  EXPECT_OK(cudaEventRecord(end, other));
  EXPECT_OK(cudaEventSynchronize(end));
  EXPECT_THAT(read(data, 1), ElementsAre(5));
  EXPECT_OK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 0);
  EXPECT_OK(cudaEventDestroy(start));
  EXPECT_OK(cudaEventDestroy(end));
  EXPECT_OK(cudaStreamDestroy(other));
}

TEST_F(Streams, RunCallbacksThatMayNotAllocate) {
  cudaError_t inside = cudaSuccess;
  const auto allocate = [](cudaStream_t, cudaError_t, void* result) {
    void* pointer = nullptr;
    *static_cast<cudaError_t*>(result) = cudaMalloc(&pointer, 4);
  };
  EXPECT_OK(cudaStreamAddCallback(stream, allocate, &inside, 0));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_FAILS(NotPermitted, inside);
}

TEST_F(Streams, ZeroMeansWhatEachUnitWasCompiledFor) {
  unsigned long long zero = 0;
  unsigned long long legacy = 0;
  unsigned long long per_thread = 0;
  EXPECT_OK(cudaStreamGetId(nullptr, &zero));
  EXPECT_OK(cudaStreamGetId(cudaStreamLegacy, &legacy));
  EXPECT_OK(cudaStreamGetId(cudaStreamPerThread, &per_thread));
  EXPECT_EQ(zero, legacy);
  EXPECT_NE(zero, per_thread);
  EXPECT_EQ(kernels::per_thread_unit_stream_id(), per_thread);
}

class Graphs : public Runtime {
 protected:
  void TearDown() override {
    if (exec != nullptr) cudaGraphExecDestroy(exec);
    if (graph != nullptr) cudaGraphDestroy(graph);
    Runtime::TearDown();
  }

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
};

TEST_F(Graphs, ReplayWhatWasCaptured) {
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  kernels::add(data, 2, 1, 1, 0, stream);
  EXPECT_OK(cudaMemcpyAsync(data + 1, data, 4, cudaMemcpyDeviceToDevice, stream));
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_THAT(read(data, 2), ElementsAre(0, 0));
  ASSERT_OK(cudaGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 2), ElementsAre(4, 4));
}

TEST_F(Graphs, AreLostToAnAllocationDuringCapture) {
  void* pointer = nullptr;
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_FAILS(StreamCaptureUnsupported, cudaMalloc(&pointer, 4));
  EXPECT_FAILS(StreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
}

TEST_F(Graphs, AreBuiltInspectedAndUpdatedNodeByNode) {
  int amount = 2;
  void* arguments[] = {static_cast<void*>(&data), &amount};
  const cudaKernelNodeParams kernel{
      const_cast<void*>(kernels::add_kernel), 1, 2, 0, arguments, nullptr};
  const cudaMemsetParams fill{data, 0, 5, 4, 2, 1};
  cudaGraphNode_t nodes[3] = {};
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill));
  ASSERT_OK(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
  ASSERT_OK(cudaGraphAddMemcpyNodeFromSymbol(&nodes[2], graph, &nodes[1], 1, data + 2,
                                             kernels::counter_symbol, 4, 0,
                                             cudaMemcpyDeviceToDevice));
  cudaKernelNodeParams seen_kernel{};
  cudaMemcpy3DParms seen_copy{};
  EXPECT_OK(cudaGraphKernelNodeGetParams(nodes[1], &seen_kernel));
  EXPECT_EQ(seen_kernel.func, kernels::add_kernel);
  EXPECT_EQ(seen_kernel.blockDim.x, 2);
  EXPECT_OK(cudaGraphMemcpyNodeGetParams(nodes[2], &seen_copy));
  EXPECT_EQ(seen_copy.dstPtr.ptr, data + 2);
  EXPECT_EQ(seen_copy.kind, cudaMemcpyDeviceToDevice);

  ASSERT_OK(cudaGraphInstantiate(&exec, graph, 0));
  amount = 30;
  EXPECT_OK(cudaGraphExecKernelNodeSetParams(exec, nodes[1], &kernel));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 3), ElementsAre(35, 35, 100));
}

TEST_F(Graphs, TakeNodesOfAnyType) {
  cudaGraphNodeParams alloc{};
  alloc.type = cudaGraphNodeTypeMemAlloc;
  alloc.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  alloc.alloc.poolProps.location = {cudaMemLocationTypeDevice, 0};
  alloc.alloc.bytesize = 4;
  cudaGraphNode_t nodes[2] = {};
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  ASSERT_OK(cudaGraphAddNode(&nodes[0], graph, nullptr, nullptr, 0, &alloc));
  cudaGraphNodeParams fill{};
  fill.type = cudaGraphNodeTypeMemset;
  fill.memset = {alloc.alloc.dptr, 0, 6, 4, 1, 1};
  ASSERT_OK(cudaGraphAddNode(&nodes[1], graph, &nodes[0], nullptr, 1, &fill));
  ASSERT_OK(cudaGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_THAT(read(static_cast<int*>(alloc.alloc.dptr), 1), ElementsAre(6));
  EXPECT_OK(cudaFree(alloc.alloc.dptr));
}

}  // namespace
