#include <unistd.h>

#include <fstream>
#include <iterator>

#include "fixture.hpp"

namespace {

class Graphs : public Driver {
 protected:
  void SetUp() override {
    Driver::SetUp();
    data = ints(1);
    graph = create();
  }

  static CUgraph create() {
    CUgraph made = nullptr;
    EXPECT_OK(cuGraphCreate(&made, 0));
    return made;
  }

  const CUDA_KERNEL_NODE_PARAMS* call(const char* name, int value) {
    value_ = value;
    parameters_ = {kernel(name), 1, 1, 1, 1, 1, 1, 0, arguments_, nullptr, nullptr, nullptr};
    return &parameters_;
  }

  CUgraphNode append(CUgraph to, int digit, const std::vector<CUgraphNode>& after = {}) {
    CUgraphNode node = nullptr;
    EXPECT_OK(cuGraphAddKernelNode(&node, to, after.data(), after.size(), call("append", digit)));
    return node;
  }

  CUresult add_edge(CUgraphNode from, CUgraphNode to) {
#if CUDA_VERSION >= 13000
    return cuGraphAddDependencies(graph, &from, &to, nullptr, 1);
#else
    return cuGraphAddDependencies(graph, &from, &to, 1);
#endif
  }

  CUdeviceptr data = 0;
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;

 private:
  int value_ = 0;
  void* arguments_[2] = {&data, &value_};
  CUDA_KERNEL_NODE_PARAMS parameters_{};
};

TEST_F(Graphs, RunNodesAndChildrenInTheOrderOfTheirEdges) {
  CUgraph child = create();
  append(child, 3, {append(child, 2)});
  CUgraphNode last = append(graph, 4);
  CUgraphNode fill = nullptr;
  CUgraphNode nested = nullptr;
  const CUDA_MEMSET_NODE_PARAMS one{data, 0, 1, 4, 1, 1};
  ASSERT_OK(cuGraphAddMemsetNode(&fill, graph, nullptr, 0, &one, context));
  ASSERT_OK(cuGraphAddChildGraphNode(&nested, graph, &fill, 1, child));
  EXPECT_OK(cuGraphDestroy(child));
  EXPECT_OK(add_edge(nested, last));
  run_graph(graph);
  EXPECT_THAT(read(data), ElementsAre(1234));
}

TEST_F(Graphs, RefuseBadEdges) {
  CUgraph other = create();
  CUgraphNode first = append(graph, 1);
  CUgraphNode second = append(graph, 2, {first});
  CUDA_MEMSET_NODE_PARAMS fill{};
  EXPECT_FAILS(INVALID_VALUE, add_edge(first, second));
  EXPECT_FAILS(INVALID_VALUE, add_edge(first, first));
  EXPECT_FAILS(INVALID_VALUE, add_edge(first, append(other, 1)));
  EXPECT_FAILS(INVALID_VALUE, cuGraphMemsetNodeGetParams(first, &fill));
  EXPECT_OK(add_edge(second, first));
  EXPECT_FAILS(INVALID_VALUE, cuGraphInstantiate(&exec, graph, 0));
  EXPECT_FAILS(INVALID_VALUE, cuGraphDestroy(nullptr));
  EXPECT_FAILS(INVALID_VALUE, cuGraphLaunch(nullptr, stream));
  EXPECT_OK(cuGraphDestroy(other));
  EXPECT_OK(cuGraphDestroy(graph));
}

TEST_F(Graphs, ChangesSpareLaunchesAlreadyQueued) {
  CUgraphNode node = append(graph, 1);
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cuGraphKernelNodeSetParams(node, call("append", 3)));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphExecKernelNodeSetParams(exec, node, call("append", 2)));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphNodeSetEnabled(exec, node, 0));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_FAILS(INVALID_VALUE,
               cuGraphExecKernelNodeSetParams(exec, append(graph, 9), call("append", 2)));
  EXPECT_THAT(read(data), ElementsAre(12));
  EXPECT_OK(cuGraphExecDestroy(exec));
  EXPECT_OK(cuGraphDestroy(graph));
}

TEST_F(Graphs, UpdateFromAGraphOfTheSameShapeOnly) {
  CUgraphNode first = append(graph, 1);
  append(graph, 2, {first});
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  CUgraph same = create();
  CUgraphNode twin = append(same, 3);
  append(same, 4, {twin});
  CUgraphExecUpdateResultInfo info{};
  EXPECT_OK(cuGraphExecUpdate(exec, same, &info));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphExecKernelNodeSetParams(exec, first, call("append", 5)));
  EXPECT_FAILS(INVALID_VALUE, cuGraphExecKernelNodeSetParams(exec, twin, call("append", 5)));

  append(same, 9);
  EXPECT_FAILS(GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(exec, same, &info));
  EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  CUgraph retyped = create();
  CUgraphNode empty = nullptr;
  EXPECT_OK(cuGraphAddEmptyNode(&empty, retyped, nullptr, 0));
  append(retyped, 9, {empty});
  EXPECT_FAILS(GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(exec, retyped, &info));
  EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
  EXPECT_EQ(info.errorNode, empty);
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data), ElementsAre(3454));
  EXPECT_OK(cuGraphExecDestroy(exec));
  for (CUgraph made : {graph, same, retyped}) EXPECT_OK(cuGraphDestroy(made));
}

TEST_F(Graphs, UpdatePairsNodesByTheirEdgesAndNotByTheirAge) {
  CUgraphNode last = append(graph, 2);
  CUgraphNode first = append(graph, 1);
  EXPECT_OK(add_edge(first, last));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  CUgraph same = create();
  append(same, 4, {append(same, 3)});
  CUgraphExecUpdateResultInfo info{};
  EXPECT_OK(cuGraphExecUpdate(exec, same, &info));
  EXPECT_OK(cuGraphExecKernelNodeSetParams(exec, first, call("append", 5)));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data), ElementsAre(54));
  EXPECT_OK(cuGraphExecDestroy(exec));
  for (CUgraph made : {graph, same}) EXPECT_OK(cuGraphDestroy(made));
}

TEST_F(Graphs, UpdateNeedsEdgesInTheSameOrder) {
  CUgraphNode root = append(graph, 1);
  append(graph, 3, {root, append(graph, 2, {root})});
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  CUgraph other = create();
  root = append(other, 1);
  append(other, 3, {append(other, 2, {root}), root});
  CUgraphExecUpdateResultInfo info{};
  EXPECT_FAILS(GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(exec, other, &info));
  EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  EXPECT_NE(info.errorNode, nullptr);
  EXPECT_OK(cuGraphExecDestroy(exec));
  for (CUgraph made : {graph, other}) EXPECT_OK(cuGraphDestroy(made));
}

TEST_F(Graphs, ClonesAreIndependent) {
  CUgraphNode node = append(graph, 1);
  CUgraph clone = nullptr;
  CUgraphNode twin = nullptr;
  CUDA_KERNEL_NODE_PARAMS seen{};
  ASSERT_OK(cuGraphClone(&clone, graph));
  ASSERT_OK(cuGraphNodeFindInClone(&twin, node, clone));
  EXPECT_OK(cuGraphKernelNodeSetParams(twin, call("append", 2)));
  ASSERT_OK(cuGraphKernelNodeGetParams(twin, &seen));
  EXPECT_EQ(*static_cast<int*>(seen.kernelParams[1]), 2);
  run_graph(graph);
  run_graph(clone);
  EXPECT_THAT(read(data), ElementsAre(12));
}

TEST_F(Graphs, AllocationsLastUntilTheyAreFreed) {
  CUDA_MEM_ALLOC_NODE_PARAMS request{};
  request.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  request.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  request.bytesize = 4;
  CUgraphNode alloc = nullptr;
  CUgraphNode fill = nullptr;
  CUgraph clone = nullptr;
  CUgraphExec second = nullptr;
  ASSERT_OK(cuGraphAddMemAllocNode(&alloc, graph, nullptr, 0, &request));
  const CUDA_MEMSET_NODE_PARAMS seven{request.dptr, 0, 7, 4, 1, 1};
  ASSERT_OK(cuGraphAddMemsetNode(&fill, graph, &alloc, 1, &seven, context));
  EXPECT_FAILS(NOT_SUPPORTED, cuGraphClone(&clone, graph));
  EXPECT_FAILS(NOT_SUPPORTED, cuGraphDestroyNode(fill));
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  EXPECT_FAILS(NOT_SUPPORTED, cuGraphInstantiate(&second, graph, 0));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_FAILS(INVALID_VALUE, cuGraphLaunch(exec, stream));
  EXPECT_OK(cuMemFreeAsync(request.dptr, stream));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphExecDestroy(exec));
  EXPECT_OK(cuGraphDestroy(graph));
  EXPECT_THAT(read(request.dptr), ElementsAre(7));
  EXPECT_OK(cuMemFree(request.dptr));
}

TEST_F(Graphs, KeepUserObjectsUntilTheirLastLaunchEnds) {
  static std::atomic<bool> destroyed;
  destroyed = false;
  CUuserObject object = nullptr;
  append(graph, 1);
  ASSERT_OK(cuUserObjectCreate(
      &object, &data, [](void*) { destroyed = true; }, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  EXPECT_OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  CUstream other = new_stream();
  const CUdeviceptr flag = ints(1);
  ASSERT_OK(cuGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cuStreamWaitValue32(stream, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphDestroy(graph));
  EXPECT_OK(cuGraphExecDestroy(exec));
  usleep(5000);
  EXPECT_FALSE(destroyed);
  EXPECT_OK(cuStreamWriteValue32(other, flag, 1, 0));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_TRUE(eventually([] { return destroyed.load(); }));
}

TEST_F(Graphs, CanReleaseAUserObjectThatWasMovedToThem) {
  static std::atomic<bool> destroyed;
  destroyed = false;
  CUuserObject object = nullptr;
  ASSERT_OK(cuUserObjectCreate(
      &object, &data, [](void*) { destroyed = true; }, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  EXPECT_OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  EXPECT_OK(cuGraphReleaseUserObject(graph, object, 1));
  EXPECT_TRUE(eventually([] { return destroyed.load(); }));
  EXPECT_OK(cuGraphDestroy(graph));
}

TEST_F(Graphs, PrintAsDot) {
  append(graph, 2, {append(graph, 1)});
  const std::string path = testing::TempDir() + "graph-" + std::to_string(getpid()) + ".dot";
  ASSERT_OK(cuGraphDebugDotPrint(graph, path.c_str(), 0));
  std::ifstream file{path};
  const std::string text{std::istreambuf_iterator<char>{file}, {}};
  EXPECT_THAT(text, testing::AllOf(HasSubstr("digraph"), HasSubstr("append"), HasSubstr("->")));
  EXPECT_FAILS(OPERATING_SYSTEM, cuGraphDebugDotPrint(graph, "/no/such/folder/graph.dot", 0));
  unlink(path.c_str());
  EXPECT_OK(cuGraphDestroy(graph));
}

}  // namespace
