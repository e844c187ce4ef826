// Where cuda.h forbids something and names no code, or the real driver may let it pass.

#include "sim/driver/fixture.hpp"

namespace {

class SimulatedGraphs : public Driver {
 protected:
  void TearDown() override {
    if (exec != nullptr) cuGraphExecDestroy(exec);
    for (CUgraph made : graphs_) EXPECT_OK(cuGraphDestroy(made));
    Driver::TearDown();
  }

  CUgraph create() {
    EXPECT_OK(cuGraphCreate(&graphs_.emplace_back(), 0));
    return graphs_.back();
  }

  CUresult allocate_in(CUgraph graph) {
    request.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    request.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    request.bytesize = 4;
    return cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &request);
  }

  CUresult free_in(CUgraph graph) {
    return cuGraphAddMemFreeNode(&node, graph, nullptr, 0, request.dptr);
  }

  const CUDA_KERNEL_NODE_PARAMS* add_with_blocks(unsigned blocks) {
    call_ = {kernel("add"), blocks, 1, 1, 1, 1, 1, 0, arguments_, nullptr, nullptr, nullptr};
    return &call_;
  }

  CUgraphNode node = nullptr;
  CUgraphExec exec = nullptr;
  CUDA_MEM_ALLOC_NODE_PARAMS request{};

 private:
  std::vector<CUgraph> graphs_;
  CUdeviceptr zero_ = 0;
  void* arguments_[2] = {&zero_, &zero_};
  CUDA_KERNEL_NODE_PARAMS call_{};
};

TEST_F(SimulatedGraphs, MemoryIsFreedByItsOwnGraphOrByOthersButNotBoth) {
  CUgraph owner = create();
  CUgraph other = create();
  ASSERT_OK(allocate_in(owner));
  EXPECT_OK(free_in(other));
  EXPECT_FAILS(INVALID_VALUE, free_in(other));
  EXPECT_OK(free_in(create()));
  EXPECT_FAILS(INVALID_VALUE, free_in(owner));
  ASSERT_OK(allocate_in(owner));
  EXPECT_OK(free_in(owner));
  EXPECT_FAILS(INVALID_VALUE, free_in(other));
}

TEST_F(SimulatedGraphs, AChildTakesNoMemoryNodes) {
  CUgraph child = create();
  ASSERT_OK(cuGraphAddChildGraphNode(&node, create(), nullptr, 0, child));
  ASSERT_OK(cuGraphChildGraphNodeGetGraph(node, &child));
  EXPECT_FAILS(NOT_SUPPORTED, allocate_in(child));
}

TEST_F(SimulatedGraphs, AChildOfADestroyedContextIsNotLaunched) {
  CUgraph parent = create();
  CUgraph child = create();
  const CUDA_MEMSET_NODE_PARAMS fill{ints(1), 0, 1, 4, 1, 1};
  CUcontext doomed = nullptr;
  ASSERT_OK(create_context(&doomed));
  ASSERT_OK(cuGraphAddMemsetNode(&node, child, nullptr, 0, &fill, doomed));
  ASSERT_OK(cuGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
  ASSERT_OK(cuGraphInstantiate(&exec, parent, 0));
  EXPECT_OK(cuCtxDestroy(doomed));
  EXPECT_FAILS(CONTEXT_IS_DESTROYED, cuGraphLaunch(exec, stream));
}

TEST_F(SimulatedGraphs, ACooperativeNodeNeverOutgrowsTheDevice) {
  CUgraph graph = create();
  CUgraphNode large = nullptr;
  CUkernelNodeAttrValue value{};
  value.cooperative = 1;
  ASSERT_OK(cuGraphAddKernelNode(&node, graph, nullptr, 0, add_with_blocks(1)));
  ASSERT_OK(cuGraphAddKernelNode(&large, graph, nullptr, 0, add_with_blocks(1 << 20)));
  ASSERT_OK(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cuGraphExecKernelNodeSetParams(exec, node, add_with_blocks(2)));
  EXPECT_FAILS(COOPERATIVE_LAUNCH_TOO_LARGE,
               cuGraphExecKernelNodeSetParams(exec, node, add_with_blocks(1 << 20)));
  EXPECT_FAILS(COOPERATIVE_LAUNCH_TOO_LARGE,
               cuGraphKernelNodeSetParams(node, add_with_blocks(1 << 20)));
  EXPECT_FAILS(COOPERATIVE_LAUNCH_TOO_LARGE, cuGraphKernelNodeCopyAttributes(large, node));
}

TEST_F(SimulatedGraphs, AnInstanceKeepsTheShapesOfItsBoxes) {
  CUgraph graph = create();
  CUgraphNode copy = nullptr;
  CUDA_MEMSET_NODE_PARAMS fill{ints(8), 16, 1, 4, 2, 2};
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  box.srcDevice = ints(2);
  box.dstDevice = ints(2);
  box.srcPitch = box.dstPitch = box.WidthInBytes = 4;
  box.Height = 2;
  box.Depth = 1;
  ASSERT_OK(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, context));
  ASSERT_OK(cuGraphAddMemcpyNode(&copy, graph, nullptr, 0, &box, context));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  fill.value = 2;
  EXPECT_OK(cuGraphExecMemsetNodeSetParams(exec, node, &fill, context));
  fill.width = 3;
  EXPECT_FAILS(INVALID_VALUE, cuGraphExecMemsetNodeSetParams(exec, node, &fill, context));
  EXPECT_FAILS(INVALID_VALUE, cuGraphExecMemcpyNodeSetParams(exec, copy, &box, context));
}

TEST_F(SimulatedGraphs, GetNoUserObjectFromAMoveThatFails) {
  CUgraph graph = create();
  CUuserObject object = nullptr;
  ASSERT_OK(
      cuUserObjectCreate(&object, nullptr, [](void*) {}, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  EXPECT_FAILS(INVALID_VALUE, cuGraphRetainUserObject(graph, object, 2, CU_GRAPH_USER_OBJECT_MOVE));
  EXPECT_FAILS(INVALID_VALUE, cuGraphReleaseUserObject(graph, object, 1));
  EXPECT_OK(cuUserObjectRelease(object, 1));
}

#if CUDA_VERSION >= 13000
TEST_F(SimulatedGraphs, MemoryNodesCannotBeChanged) {
  CUgraph owner = create();
  ASSERT_OK(allocate_in(owner));
  ASSERT_OK(free_in(owner));
  CUgraphNodeParams parameters{};
  parameters.type = CU_GRAPH_NODE_TYPE_MEM_FREE;
  parameters.free.dptr = request.dptr;
  EXPECT_FAILS(NOT_SUPPORTED, cuGraphNodeSetParams(node, &parameters));
}

TEST_F(SimulatedGraphs, AChildIsAlwaysItsParentsOwnClone) {
  CUgraph child = nullptr;
  CUgraphNodeParams parameters{};
  parameters.type = CU_GRAPH_NODE_TYPE_GRAPH;
  parameters.graph.graph = create();
  ASSERT_OK(cuGraphAddNode(&node, create(), nullptr, nullptr, 0, &parameters));
  ASSERT_OK(cuGraphNodeSetParams(node, &parameters));
  ASSERT_OK(cuGraphChildGraphNodeGetGraph(node, &child));
  EXPECT_FAILS(INVALID_VALUE, cuGraphDestroy(child));
  parameters.graph.ownership = CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;
  EXPECT_FAILS(NOT_SUPPORTED, cuGraphAddNode(&node, create(), nullptr, nullptr, 0, &parameters));
}
#endif

}  // namespace
