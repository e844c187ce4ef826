#include <cujit/format.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using StreamTest = GpuTest;
using EventTest = GpuTest;

TEST_F(StreamTest, HasItsOptionsContextAndAUniqueId) {
  const StreamOptions options{.priority = context.stream_priorities().greatest, .blocking = true};
  const Stream urgent{device, options};
  EXPECT_EQ(urgent.options(), options);
  EXPECT_EQ(stream.options(), StreamOptions{});
  EXPECT_NE(urgent.id(), stream.id());
  EXPECT_EQ(urgent.context(), context);
  EXPECT_EQ(urgent.device(), device);
}

TEST_F(StreamTest, TheDefaultStreamRunsWorkAndIsWhatNullMeans) {
  const Stream legacy = Stream::default_stream(device);
  const auto values = legacy.upload(counting(4));
  legacy.launch(kernel("add"), cover(4), values, 1, 4);
  EXPECT_EQ(legacy.download(values), counting(4, 1));

  EXPECT_ERROR(Stream::borrow(nullptr), ArgumentError, "default_stream");
  EXPECT_ERROR(Stream::borrow(CU_STREAM_PER_THREAD), ArgumentError, "each thread");
  const auto scope = context.push();
  EXPECT_EQ(Stream::borrow(nullptr), legacy);
}

TEST_F(StreamTest, OnlyGivingOutItsHandleMakesLaunchesAskAboutCaptures) {
  const Kernel add = kernel("add");
  const auto questions_in_a_launch = [&] {
    CallLog calls;
    stream.launch(add, cover(1), nullptr, 1, 0);
    return calls.count("cuStreamIsCapturing");
  };
  EXPECT_NE(stream, Stream{device});
  EXPECT_EQ(std::hash<Stream>{}(stream), std::hash<Stream>{}(Stream{stream}));
  const std::string text = fmt::format("{}", stream);
  EXPECT_EQ(questions_in_a_launch(), 0);

  EXPECT_THAT(text, HasSubstr(fmt::format("{}", fmt::ptr(stream.native()))));
  EXPECT_EQ(questions_in_a_launch(), 1);
}

TEST_F(StreamTest, WaitsForAnotherStreamOrAnEvent) {
  const Kernel add = kernel("add");
  const Stream second{device};
  const Stream third{device};
  const DevicePtr<int> values{device, 4};
  Event added{device};
  Gate gate{stream};
  stream.fill(values, 1);
  second.wait(stream);
  second.launch(add, cover(4), values, 2, 4);
  added.record(second);
  third.wait(added);
  EXPECT_FALSE(third.ready());
  EXPECT_FALSE(added.ready());
  gate.open();
  EXPECT_EQ(third.download(values), std::vector(4, 3));
  EXPECT_TRUE(third.ready());
}

TEST_F(StreamTest, CallbacksRunInOrderAndTheirFailuresGoToTheHandler) {
  std::vector<int> order;
  stream.callback([&, owned = std::make_unique<int>(1)] { order.push_back(*owned); });
  stream.callback([] { throw std::runtime_error{"oops"}; });
  stream.callback([&] { stream.synchronize(); });
  stream.callback([&] { order.push_back(2); });
  stream.synchronize();
  EXPECT_THAT(order, ElementsAre(1, 2));
  EXPECT_THAT(take_reports(), ElementsAre("oops", HasSubstr("must not use the GPU")));
}

TEST_F(StreamTest, KeepsAnObjectUntilItsWorkIsDone) {
  auto object = std::make_shared<int>();
  const std::weak_ptr<int> watcher = object;
  Gate gate{stream};
  stream.keep_alive(std::move(object));
  EXPECT_FALSE(stream.ready());
  EXPECT_FALSE(watcher.expired());
  gate.open();
  stream.synchronize();
  EXPECT_TRUE(watcher.expired());
}

TEST_F(StreamTest, LiveStreamsAreCounted) {
  const std::size_t before = Stream::live_count();
  std::vector<Stream> streams(3, Stream{device});
  streams.emplace_back(device);
  const auto outlives_its_stream = streams.back().upload(counting(4));
  EXPECT_EQ(Stream::live_count(), before + 2);
  streams.clear();
  EXPECT_EQ(Stream::live_count(), before);
}

TEST_F(EventTest, AOneShotEventIsReleasedOncePassedAndStaysSafe) {
  Gate gate{stream};
  const std::size_t before = Event::pending_count();
  Event done = stream.record();
  EXPECT_EQ(Event::pending_count(), before + 1);
  EXPECT_FALSE(done.ready());
  gate.open();
  done.synchronize();
  EXPECT_EQ(Event::pending_count(), 0U);
  EXPECT_EQ(done.native(), nullptr);
  EXPECT_TRUE(done.ready());
  stream.wait(done);
  EXPECT_ERROR(done.record(stream), ArgumentError, "one-shot");
}

TEST_F(EventTest, MeasuresTheTimeBetweenTwoPoints) {
  Event start{device};
  Event end{device, {.blocking_sync = true}};
  EXPECT_TRUE(start.ready());
  EXPECT_ERROR(start.elapsed_ms(end), DriverError, "must have been recorded");
  start.record(stream);
  start.synchronize();
  std::this_thread::sleep_for(std::chrono::milliseconds{10});
  end.record(stream);
  EXPECT_GE(start.elapsed_ms(end), 9.0f);
  EXPECT_ERROR(start.elapsed_ms(Event(device, {.timing = false})), ArgumentError, "with timing");
}

TEST_F(EventTest, IsMoveOnlyAndCanBeBorrowed) {
  static_assert(!std::is_copy_constructible_v<Event>);
  Event first{device};
  const Event second = std::move(first);
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the behaviour.
  EXPECT_ERROR(first.ready(), ArgumentError, "moved from");
  Gate gate{stream};
  Event::borrow(device, second.native()).record(stream);
  EXPECT_FALSE(second.ready());
}

}  // namespace
}  // namespace cujit::test
