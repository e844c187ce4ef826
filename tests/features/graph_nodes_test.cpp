#include <cujit/conditional.hpp>
#include <cujit/raw.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

class GraphNodes : public GpuTest {
 protected:
  Condition::Body adding(int amount) const {
    return [this, amount](const Stream& body) { body.launch(add, {}, total, amount, 1); };
  }

  /// Sets the condition to the number given, or to whether that is still under it.
  Kernel setter(const char* name) const {
    return kernel(name, R"(
      __global__ void choose(cudaGraphConditionalHandle c, const int* number) { cudaGraphSetConditional(c, *number); }
      __global__ void under(cudaGraphConditionalHandle c, const int* number, int end) { cudaGraphSetConditional(c, *number < end); })");
  }

  int total_after(const Graph& graph) const {
    stream.fill(total, 0);
    stream.launch(graph);
    return Stream{device}.download(total)[0];
  }

  Kernel add = kernel("add");
  DevicePtr<int> total{device, std::vector{0}};
};

TEST_F(GraphNodes, AChildIsACopyThatKeepsWhatItNeedsAndIsOrdered) {
  Watched source{context, 1};
  std::optional child{Graph::capture(stream, [&] {
    stream.launch(add, {}, source.memory, 5, 1);
    stream.copy(source.memory, total);
  })};
  GraphBuilder builder{device};
  builder.child({}, *child);
  builder.launch({}, add, {}, total, 100, 1);
  const Graph built = builder.build();
  const Graph captured =
      Graph::capture(stream, [&] { stream.launch(*child), adding(1000)(stream); });
  child.reset();
  source.memory = {};
  EXPECT_EQ(total_after(built), 105);
  EXPECT_EQ(total_after(captured), 1010);
  EXPECT_FALSE(source.freed());
}

TEST_F(GraphNodes, ABuilderTakesNodesThatAreAddedByHand) {
  GraphBuilder builder{device};
  CUgraphNode raw = nullptr;
  const CUDA_MEMSET_NODE_PARAMS fill{total.native(), 0, 40, 4, 1, 1};
  CUJIT_RAW(cuGraphAddMemsetNode)(&raw, builder.native(), nullptr, 0, &fill, context.native());
  builder.launch({builder.borrow(raw)}, add, {}, total, 2, 1);
  EXPECT_EQ(total_after(builder.build()), 42);
}

TEST_F(GraphNodes, ExternalEventsReachOutOfAGraph) {
  const Stream other{device, {.unordered = true}};
  Event before{device};
  Event after{device};
  const Graph graph = Graph::capture(stream, [&] {
    stream.wait_external(before);
    adding(1)(stream);
    after.record_external(stream);
  });
  Gate gate{other};
  other.fill(total, 10);
  before.record(other);
  stream.launch(graph);
  EXPECT_FALSE(after.ready());
  gate.open();
  other.wait(after);
  EXPECT_EQ(other.download(total)[0], 11);
}

TEST_F(GraphNodes, AConditionNeedsAGraph) {
  EXPECT_ERROR(Condition{stream}, ArgumentError, "not being captured");
}

TEST_F(GraphNodes, ACaptureLoopsAndBranchesOnTheDevice) {
  const Kernel under = setter("under");
  const Graph graph = Graph::capture(stream, [&] {
    const Condition again{stream, 1};
    again.run_while(stream, [&](const Stream& body) {
      const Condition is_small{body};
      body.launch(under, {}, is_small, total, 5);
      is_small.run_if(body, adding(1), adding(10));
      body.launch(under, {}, again, total, 30);
    });
    adding(100)(stream);
  });
  EXPECT_EQ(total_after(graph), 135);
  EXPECT_EQ(total_after(graph), 135);
}

TEST_F(GraphNodes, ABuildersConditionalFollowsTheKernelThatSetsIt) {
  const DevicePtr<int> number{device, 1};
  GraphBuilder builder{device};
  const Condition choice{builder};
  builder.launch({}, setter("choose"), {}, choice, number);
  choice.run_switch(builder, {}, {adding(1), adding(20), adding(300)});
  Condition{builder, 1}.run_if(builder, {}, adding(4000));
  Condition{builder, 0}.run_while(builder, {}, adding(50000));
  const Graph graph = builder.build();
  for (const auto& [chosen, expected] : {std::pair{1, 4020}, {2, 4300}, {3, 4000}}) {
    stream.fill(number, chosen);
    EXPECT_EQ(total_after(graph), expected);
  }
}

TEST_F(GraphNodes, MistakesInABodyAreErrors) {
  const auto with_body = [&](const Condition::Body& body) {
    Graph::capture(stream, [&] { Condition{stream}.run_if(stream, body); });
  };
  EXPECT_ERROR(with_body([&](const Stream&) { adding(1)(stream); }), ArgumentError,
               "the stream that the body was given");
  EXPECT_ERROR(with_body([](const Stream& body) { body.callback([] {}); }), ArgumentError,
               "callback");

  GraphBuilder builder{device};
  const Condition once{builder, 1};
  once.run_if(builder, {}, adding(1));
  EXPECT_ERROR(once.run_if(builder, {}, adding(2)), ArgumentError, "already has its node");
  EXPECT_EQ(total_after(builder.build()), 1);
}

}  // namespace
}  // namespace cujit::test
