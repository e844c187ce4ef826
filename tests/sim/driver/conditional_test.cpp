#include "fixture.hpp"

#if CUDA_VERSION >= 12080

namespace {

/// `test` sets the condition to *number, or with a limit to whether *number is below that.
constexpr const char* setter_ptx = R"(.version 8.3
.target sm_75
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry test(.param .u64 handle, .param .u64 number, .param .u32 limit) {
  .reg .b64 %handle, %number;
  .reg .b32 %value, %limit;
  .reg .pred %p, %is_below;
  ld.param.u64 %handle, [handle];
  ld.param.u64 %number, [number];
  ld.param.u32 %limit, [limit];
  ld.global.u32 %value, [%number];
  setp.lt.u32 %is_below, %value, %limit;
  setp.ne.u32 %p, %limit, 0;
  @%p selp.u32 %value, 1, 0, %is_below;
  {
    .param .b64 first;
    .param .b32 second;
    st.param.b64 [first], %handle;
    st.param.b32 [second], %value;
    call.uni cudaGraphSetConditional, (first, second);
  }
  ret;
}
)";

class Conditionals : public Driver {
 protected:
  struct Made {
    CUgraphNode node = nullptr;
    std::vector<CUgraph> bodies;
    CUresult result = CUDA_SUCCESS;
  };

  void SetUp() override {
    Driver::SetUp();
    ASSERT_OK(cuModuleLoadData(&setter_, setter_ptx));
    ASSERT_OK(cuModuleGetFunction(&test_, setter_, "test"));
    ASSERT_OK(cuGraphCreate(&graph, 0));
    data = ints(4);
  }
  void TearDown() override {
    for (CUgraphExec exec : instances_) EXPECT_OK(cuGraphExecDestroy(exec));
    EXPECT_OK(cuGraphDestroy(graph));
    EXPECT_OK(cuModuleUnload(setter_));
    Driver::TearDown();
  }

  CUgraphConditionalHandle handle_in(CUgraph owner, unsigned initial,
                                     unsigned flags = CU_GRAPH_COND_ASSIGN_DEFAULT) {
    CUgraphConditionalHandle handle = 0;
    EXPECT_OK(cuGraphConditionalHandleCreate(&handle, owner, context, initial, flags));
    return handle;
  }

  Made add(CUgraph to, CUgraphConditionalHandle handle, CUgraphConditionalNodeType type,
           unsigned size = 1, CUgraphNode after = nullptr) {
    CUgraphNodeParams parameters{};
    parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    parameters.conditional = {handle, type, size, nullptr, context};
    Made made;
    made.result =
        cuGraphAddNode_v2(&made.node, to, &after, nullptr, after != nullptr ? 1 : 0, &parameters);
    if (made.result == CUDA_SUCCESS)
      made.bodies.assign(parameters.conditional.phGraph_out,
                         parameters.conditional.phGraph_out + size);
    return made;
  }

  /// Captures `work` into a graph behind `after`, and gives its last node.
  template <class Work>
  CUgraphNode capture(CUgraph to, const Work& work, CUgraphNode after = nullptr) {
    EXPECT_OK(cuStreamBeginCaptureToGraph(stream, to, &after, nullptr, after != nullptr ? 1 : 0,
                                          CU_STREAM_CAPTURE_MODE_GLOBAL));
    work();
    EXPECT_OK(cuStreamEndCapture(stream, &to));
    std::vector<CUgraphNode> nodes(8);
    std::size_t count = nodes.size();
    EXPECT_OK(cuGraphGetNodes(to, nodes.data(), &count));
    return nodes.at(count - 1);
  }

  void increase(unsigned index, int amount) {
    EXPECT_OK(launch("add", stream, data + index * sizeof(int), amount));
  }
  void test(CUgraphConditionalHandle handle, unsigned index, unsigned limit = 0) {
    CUdeviceptr number = data + index * sizeof(int);
    void* arguments[] = {&handle, &number, &limit};
    EXPECT_OK(cuLaunchKernel(test_, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  }

  /// While data[0] is below `limit`, adds 1 to it and `amount` to data[1].
  void add_loop(CUgraph to, unsigned limit, int amount) {
    const auto handle = handle_in(to, 1);
    capture(add(to, handle, CU_GRAPH_COND_TYPE_WHILE).bodies.at(0),
            [&] { increase(0, 1), increase(1, amount), test(handle, 0, limit); });
  }

  CUgraphExec instantiate() {
    EXPECT_OK(cuGraphInstantiateWithFlags(&instances_.emplace_back(), graph, 0));
    return instances_.back();
  }
  CUgraphInstantiateResult refusal() {
    CUgraphExec exec = nullptr;
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
    EXPECT_FAILS(INVALID_VALUE, cuGraphInstantiateWithParams(&exec, graph, &parameters));
    return parameters.result_out;
  }

  CUgraph graph = nullptr;
  CUdeviceptr data = 0;

 private:
  CUmodule setter_ = nullptr;
  CUfunction test_ = nullptr;
  std::vector<CUgraphExec> instances_;
};

TEST_F(Conditionals, AnIfRunsOneOfItsBodiesBeforeWhatFollowsIt) {
  const auto handle = handle_in(graph, 0);
  const Made made =
      add(graph, handle, CU_GRAPH_COND_TYPE_IF, 2, capture(graph, [&] { test(handle, 0); }));
  capture(made.bodies.at(0), [&] { increase(1, 1); });
  capture(made.bodies.at(1), [&] { increase(2, 1); });
  capture(graph, [&] { EXPECT_OK(cuMemcpyDtoDAsync(data, data + 8, 4, stream)); }, made.node);
  CUgraphExec exec = instantiate();
  for (int i = 0; i < 3; ++i) EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 3), ElementsAre(1, 2, 1));
}

TEST_F(Conditionals, ASwitchPastItsBodiesRunsNone) {
  const auto handle = handle_in(graph, 0);
  const Made made = add(graph, handle, CU_GRAPH_COND_TYPE_SWITCH, 3,
                        capture(graph, [&] { test(handle, 0), increase(0, 1); }));
  for (int amount = 1; CUgraph body : made.bodies)
    capture(body, [&] { increase(1, amount *= 10); });
  CUgraphExec exec = instantiate();
  for (int i = 0; i < 5; ++i) EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 2), ElementsAre(5, 1110));
}

TEST_F(Conditionals, EachLaunchOfALoopBeginsWithTheDefault) {
  add_loop(graph, 300, 2);
  CUgraphExec exec = instantiate();
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 2), ElementsAre(301, 602));
}

TEST_F(Conditionals, AnInnerDefaultIsAppliedOnceForALaunch) {
  const auto outer = handle_in(graph, 1);
  CUgraph body = add(graph, outer, CU_GRAPH_COND_TYPE_WHILE).bodies.at(0);
  const auto inner = handle_in(body, 1);
  const Made made = add(body, inner, CU_GRAPH_COND_TYPE_IF);
  capture(made.bodies.at(0), [&] { increase(1, 1), test(inner, 2); });
  capture(body, [&] { increase(0, 1), test(outer, 0, 5); }, made.node);
  EXPECT_OK(cuGraphLaunch(instantiate(), stream));
  EXPECT_THAT(read(data, 2), ElementsAre(5, 1));
}

TEST_F(Conditionals, AnUpdateReachesTheBodiesOfLaterLaunchesOnly) {
  add_loop(graph, 3, 10);
  CUgraphExec exec = instantiate();
  CUgraph other = nullptr;
  ASSERT_OK(cuGraphCreate(&other, 0));
  add_loop(other, 5, 100);
  EXPECT_OK(cuGraphLaunch(exec, stream));
  CUgraphExecUpdateResultInfo info{};
  EXPECT_OK(cuGraphExecUpdate(exec, other, &info));
  EXPECT_OK(cuGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 2), ElementsAre(5, 230));
  EXPECT_OK(cuGraphDestroy(other));
}

TEST_F(Conditionals, AHandleServesOneNodeOfItsOwnGraph) {
  const auto handle = handle_in(graph, 0);
  EXPECT_EQ(refusal(), CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
  EXPECT_FAILS(INVALID_VALUE, add(graph, handle, CU_GRAPH_COND_TYPE_IF, 3).result);
  EXPECT_FAILS(INVALID_VALUE, add(graph, handle, CU_GRAPH_COND_TYPE_WHILE, 2).result);
  EXPECT_FAILS(INVALID_VALUE, add(graph, handle, CU_GRAPH_COND_TYPE_SWITCH, 0).result);
  EXPECT_FAILS(INVALID_VALUE, add(graph, 0, CU_GRAPH_COND_TYPE_IF).result);
  CUgraph other = nullptr;
  ASSERT_OK(cuGraphCreate(&other, 0));
  EXPECT_FAILS(INVALID_VALUE, add(other, handle, CU_GRAPH_COND_TYPE_IF).result);
  EXPECT_OK(cuGraphDestroy(other));
  const Made made = add(graph, handle, CU_GRAPH_COND_TYPE_IF);
  EXPECT_OK(made.result);
  EXPECT_FAILS(INVALID_VALUE, add(graph, handle, CU_GRAPH_COND_TYPE_IF).result);
  EXPECT_OK(cuGraphDestroyNode(made.node));
  EXPECT_EQ(refusal(), CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
}

TEST_F(Conditionals, TheGraphHasNoCopyAndOneInstance) {
  CUgraph body = add(graph, handle_in(graph, 0), CU_GRAPH_COND_TYPE_IF).bodies.at(0);
  instantiate();
  CUgraph copy = nullptr;
  CUgraphExec exec = nullptr;
  for (CUgraph each : {graph, body}) {
    EXPECT_FAILS(NOT_SUPPORTED, cuGraphClone(&copy, each));
    EXPECT_FAILS(NOT_SUPPORTED, cuGraphInstantiateWithFlags(&exec, each, 0));
  }
  EXPECT_FAILS(INVALID_VALUE, cuGraphDestroy(body));
}

TEST_F(Conditionals, ABodyHoldsNoHostFunction) {
  capture(add(graph, handle_in(graph, 0), CU_GRAPH_COND_TYPE_IF).bodies.at(0),
          [&] { EXPECT_OK(cuLaunchHostFunc(stream, [](void*) {}, nullptr)); });
  EXPECT_EQ(refusal(), CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED);
}

}  // namespace

#endif
