#include <cujit/graph.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;

class GraphTest : public GpuTest {
 protected:
  Kernel add = kernel("add");
  DevicePtr<int> values{device, counting(4)};
};

/// A capture made with the raw driver, in its strictest mode, as another library would.
class ForeignCapture {
 public:
  explicit ForeignCapture(const Stream& stream)
      : stream_{stream}, scope_{stream.context().native()} {
    CUJIT_CALL(here, cuStreamBeginCapture, stream.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  }

  void end() { CUJIT_CALL(here, cuStreamEndCapture, stream_.native(), &graph_); }

  void replay_and_destroy() {
    CUgraphExec executable = CUJIT_GET(here, cuGraphInstantiateWithFlags, graph_, 0);
    CUJIT_CALL(here, cuGraphDestroy, graph_);
    CUJIT_CALL(here, cuGraphLaunch, executable, stream_.native());
    stream_.synchronize();
    CUJIT_CALL(here, cuGraphExecDestroy, executable);
  }

 private:
  Stream stream_;
  ContextScope scope_;
  CUgraph graph_ = nullptr;
};

TEST_F(GraphTest, CapturedWorkRunsOnlyWhenReplayed) {
  int callbacks = 0;
  const PinnedPtr<int> result{device, 4};
  const Graph graph = Graph::capture(stream, [&] {
    EXPECT_TRUE(stream.is_capturing());
    stream.launch(add, cover(4), values, 1, 4);
    stream.copy(values, result);
    stream.callback([&] { ++callbacks; });
  });
  EXPECT_EQ(download(values), counting(4));
  const Stream other{device};
  for (int i = 0; i < 3; ++i) other.launch(graph);
  EXPECT_EQ(download(result), counting(4, 3));
  EXPECT_EQ(callbacks, 3);
  EXPECT_EQ(graph.node_count(), 3U);
  EXPECT_THAT(graph.to_dot(), testing::ContainsRegex("digraph.*add.*->"));
}

TEST_F(GraphTest, ACaptureSpansStreamsAndMayAllocate) {
  const Graph graph = Graph::capture(stream, [&] {
    const Stream side{device};
    const auto scratch = stream.alloc<int>(2);
    side.wait(stream);
    side.fill(scratch, 7);
    side.copy(scratch, values.subspan(2));
    stream.launch(add, cover(2), values, 10, 2);
    stream.wait(side);
  });
  stream.launch(graph);
  stream.launch(graph);
  EXPECT_THAT(stream.download(values), ElementsAre(20, 21, 7, 7));
}

TEST_F(GraphTest, AStreamThatEndsInsideACaptureLetsGoOfItsMemoryAfterwards) {
  Watched watched{device, 4};
  Graph::capture(stream, [&] {
    const Stream side{device};
    side.fill(watched.memory, 1);  // Runs now: the stream has not joined yet.
    side.wait(stream);
    side.fill(values, 7);
    stream.wait(side);
  });
  EXPECT_EQ(download(std::exchange(watched.memory, {})), std::vector(4, 1));
  EXPECT_TRUE(watched.freed());

  const MemoryPool pool{device};
  Graph::capture(stream, [&] {
    const Stream side{device};
    const auto scratch = side.alloc<int>(4, pool);
    side.wait(stream);
    side.fill(scratch, 7);
    stream.wait(side);
  });
  for (int wait = 0; wait < 1000 && pool.statistics().used != 0; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  EXPECT_EQ(pool.statistics().used, 0U);
}

TEST_F(GraphTest, AnOwnerDestroyedOnAnotherThreadAsItsStreamJoinsDoesNotSpoilTheCapture) {
  const Stream side{device};
  auto doomed = side.upload(counting(4));
  std::jthread destroyer;
  const auto destroy_on_join = [&](const DriverCall& call) {
    if (call.name != "cuStreamWaitEvent" || destroyer.joinable()) return;
    destroyer = std::jthread{[&] { doomed.reset(); }};
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  };
  const Graph graph = Graph::capture(stream, [&] {
    set_call_hook(destroy_on_join);
    side.wait(stream);
    set_call_hook(nullptr);
    destroyer.join();
    side.fill(values, 7);
    stream.wait(side);
  });
  stream.launch(graph);
  EXPECT_EQ(stream.download(values), std::vector(4, 7));
}

TEST_F(GraphTest, AGraphKeepsItsModulesAndOwnersUntilItsReplaysAreDone) {
  Watched watched{device, 4};
  CallLog calls;
  std::optional<Graph> graph = Graph::capture(stream, [&] {
    const Module own{device, Program{common_source}.compile({.arch = device.arch()})};
    const DevicePtr<int> scratch = std::move(watched.memory);
    stream.launch(own.kernel("add"), cover(4), scratch, 5, 4);
    stream.copy(scratch, values);
  });
  Gate gate{stream};
  stream.launch(*graph);
  graph.reset();
  EXPECT_FALSE(watched.freed());
  EXPECT_EQ(calls.count("cuModuleUnload"), 0);
  gate.open();
  EXPECT_EQ(stream.download(values), std::vector(4, 5));
  EXPECT_TRUE(watched.freed());
  EXPECT_EQ(calls.count("cuModuleUnload"), 1);
}

TEST_F(GraphTest, AnUpdateChangesArgumentsInPlaceAndRebuildsForANewShape) {
  const auto adding = [&](int amount, int times) {
    return [=, this] {
      for (int i = 0; i < times; ++i) stream.launch(add, cover(4), values, amount, 4);
    };
  };
  const Graph graph = Graph::capture(stream, adding(1, 1));
  stream.launch(graph);
  EXPECT_TRUE(graph.update(stream, adding(10, 1)));
  stream.launch(graph);
  EXPECT_FALSE(graph.update(stream, adding(100, 2)));
  EXPECT_THROW(graph.update(stream, [] { throw std::logic_error{"no"}; }), std::logic_error);
  stream.launch(graph);
  EXPECT_EQ(stream.download(values), counting(4, 211));
}

TEST_F(GraphTest, ExplicitNodesRunInDependencyOrderAndCanBeUpdated) {
  const PinnedPtr<int> result{device, 4};
  int seen = 0;
  GraphBuilder builder{device};
  const GraphNode cleared = builder.fill({}, values, 1);
  const GraphNode left = builder.launch({cleared}, add, cover(2), values.subspan(0, 2), 10, 2);
  const GraphNode right = builder.launch({cleared}, add, cover(2), values.subspan(2), 20, 2);
  const GraphNode joined = builder.launch({left, right}, add, cover(0), values, 0, 0);
  builder.callback({builder.copy({joined}, values, result)}, [&] { seen = result[0] + result[3]; });
  EXPECT_ERROR(builder.launch({}, add, cover(1), values, 1.0, 1), ArgumentError, "is double");
  const Graph graph = builder.build();
  EXPECT_ERROR(builder.build(), ArgumentError, "already built");

  stream.launch(graph);
  stream.synchronize();
  EXPECT_EQ(seen, 32);

  Watched watched{device, 2};
  graph.update(left, add, cover(2), std::exchange(watched.memory, {}), 1, 2);
  stream.launch(graph);
  EXPECT_THAT(stream.download(values), ElementsAre(1, 1, 21, 21));
  EXPECT_FALSE(watched.freed());
  graph.update(left, add, cover(1), values, 5, 1);
  EXPECT_TRUE(watched.freed());
  EXPECT_ERROR(graph.update(cleared, add, cover(1), values, 1, 1), ArgumentError, "only a node");
  EXPECT_ERROR(GraphBuilder{device}.fill({left}, values, 0), ArgumentError, "not one of this");
}

TEST_F(GraphTest, AnExceptionDuringACaptureLeavesTheStreamsUsable) {
  const Stream side{device};
  const auto failing = [&] {
    side.wait(stream);
    side.launch(add, cover(4), values, 1, 4);
    throw std::logic_error{"no"};
  };
  EXPECT_THROW(Graph::capture(stream, failing), std::logic_error);
  EXPECT_ERROR(Graph::capture(stream, [&] { side.wait(stream), side.fill(values, 0); }),
               DriverError, "every stream that joined");
  side.launch(add, cover(4), values, 2, 4);
  stream.wait(side);
  EXPECT_EQ(stream.download(values), counting(4, 2));
}

TEST_F(GraphTest, BlockingCallsThrowBeforeTheySpoilTheCapture) {
  const Graph graph = Graph::capture(stream, [&] {
    stream.launch(add, cover(4), values, 1, 4);
    EXPECT_ERROR(stream.copy(counting(4), values), ArgumentError, "during a capture");
    EXPECT_ERROR(stream.upload(counting(4)), ArgumentError, "during a capture");
    EXPECT_ERROR(stream.download(values), ArgumentError, "during a capture");
    EXPECT_ERROR(fill(values, 0), ArgumentError, "during a capture");
    EXPECT_ERROR(stream.synchronize(), ArgumentError, "during a capture");
    EXPECT_ERROR(stream.ready(), ArgumentError, "during a capture");
    EXPECT_ERROR(stream.record().ready(), ArgumentError, "during a capture");
    EXPECT_ERROR(context.synchronize(), ArgumentError, "during a capture");
    EXPECT_ERROR(Graph::capture(stream, [] {}), ArgumentError, "already being captured");
  });
  stream.launch(graph);
  EXPECT_EQ(stream.download(values), counting(4, 1));
}

TEST_F(GraphTest, DestroyingOwnersNeverSpoilsAnotherLibrarysCapture) {
  const Stream other{device};
  Watched used_before{device, 4};
  Watched used_inside{device, 4};
  auto pooled = stream.upload(counting(4));
  auto pooled_elsewhere = other.upload(counting(4));
  stream.fill(used_before.memory, 1);
  std::optional<Module> module{std::in_place, device,
                               Program{common_source}.compile({.arch = device.arch()})};
  {
    ForeignCapture capture{stream};
    Stream::borrow(stream.native()).launch(add, cover(4), used_inside.memory, 3, 4);
    stream.copy(used_inside.memory, values);
    EXPECT_ERROR(stream.download(values), ArgumentError, "during a capture");
    EXPECT_ERROR(context.synchronize(), ArgumentError, "during a capture");
    used_before.memory.reset();
    used_inside.memory.reset();
    pooled.reset();
    pooled_elsewhere.reset();
    module.reset();
    DevicePtr<int>{device, 4}.reset();
    PinnedPtr<int>{device, 4}.reset();
    EXPECT_FALSE(used_before.freed());
    capture.end();

    stream.synchronize();
    EXPECT_TRUE(used_before.freed());
    EXPECT_FALSE(used_inside.freed());
    capture.replay_and_destroy();
  }
  EXPECT_EQ(stream.download(values), std::vector(4, 3));
  // The driver lets go of a graph's objects on a thread of its own.
  for (int wait = 0; wait < 5000 && !used_inside.freed(); ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    stream.synchronize();
  }
  EXPECT_TRUE(used_inside.freed());
}

}  // namespace
}  // namespace cujit::test
