#include <random>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using Lifetime = GpuTest;

TEST_F(Lifetime, MemoryIsFreedOnlyAfterEveryStreamThatUsedIt) {
  const Kernel add = kernel("add");
  const Stream other{device};
  Watched watched{device, 8};
  stream.launch(add, cover(4), watched.memory.subspan(0, 4), 1, 4);
  stream.synchronize();
  Gate gate{other};
  other.fill(watched.memory.subspan(4).as<char>(), 1);

  watched.memory.reset();
  stream.synchronize();
  EXPECT_FALSE(watched.freed());
  gate.open();
  other.synchronize();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, MemoryOnIdleStreamsIsFreedAtOnce) {
  Watched watched{device, 8};
  stream.download(watched.memory);
  watched.memory.reset();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, LaunchesAndCopiesRecordNoEvent) {
  const Kernel add = kernel("add");
  const DevicePtr<int> values{device, counting(4)};
  const PinnedPtr<int> pinned{device, 4};
  CallLog calls;
  stream.launch(add, cover(4), values, 1, 4);
  stream.copy(values, pinned);
  EXPECT_EQ(calls.count("cuLaunchKernelEx"), 1);
  EXPECT_EQ(calls.count("cuEventRecord"), 0);
}

TEST_F(Lifetime, UsedOnCoversAPointerHiddenInAStruct) {
  struct Wrapped {
    int* data;
  };
  const Kernel poke =
      kernel("poke", "struct W { int* p; }; __global__ void poke(W w) { *w.p = 1; }");
  Watched watched{device, 1};
  Gate gate{stream};
  watched.memory.used_on(stream);
  stream.launch(poke, {}, Wrapped{watched.memory.data()});
  watched.memory.reset();
  EXPECT_FALSE(watched.freed());
  gate.open();
  stream.synchronize();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, AModuleStaysLoadedUntilItsLaunchesAreDone) {
  const auto values = stream.upload(counting(4));
  std::optional<Kernel> add =
      Module{device, Program{common_source}.compile({.arch = device.arch()})}.kernel("add");
  CallLog calls;
  Gate gate{stream};
  stream.launch(*add, cover(4), values, 1, 4);
  add.reset();
  EXPECT_EQ(calls.count("cuModuleUnload"), 0);
  gate.open();
  EXPECT_EQ(stream.download(values), counting(4, 1));
  EXPECT_EQ(calls.count("cuModuleUnload"), 1);
}

TEST_F(Lifetime, AnOwnerDestroyedInACallbackIsFreedOutsideIt) {
  Watched watched{device, 8};
  bool freed_inside = true;
  stream.callback([&, own = std::optional<Stream>{device}]() mutable {
    watched.memory.reset();
    own.reset();
    freed_inside = watched.freed();
  });
  stream.synchronize();
  EXPECT_FALSE(freed_inside);
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, AnOwnerDestroyedInAnotherLibrarysCallbackIsFreedOutsideIt) {
  Watched watched{device, 8};
  const auto destroy = [](void* owner) { static_cast<DevicePtr<int>*>(owner)->reset(); };
  CUJIT_CALL(here, cuLaunchHostFunc, stream.native(), destroy, &watched.memory);
  stream.synchronize();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, AssigningOverAHandleReleasesItsObjectBeforeItsContext) {
  const Binary binary = Program{common_source}.compile({.arch = device.arch()});
  Kernel add = Module{Context::create(device), binary}.kernel("add");
  MemoryPool pool{Context::create(device)};
  CallLog calls;
  add = kernel("add");
  EXPECT_THAT(calls.among({"cuModuleUnload", "cuCtxDestroy"}),
              testing::ElementsAre("cuModuleUnload", "cuCtxDestroy"));
  pool = MemoryPool::of(device);
  EXPECT_THAT(calls.among({"cuMemPoolDestroy", "cuCtxDestroy"}),
              testing::ElementsAre("cuCtxDestroy", "cuMemPoolDestroy", "cuCtxDestroy"));
}

TEST_F(Lifetime, AContextOutlivesWhatWasDestroyedInACallback) {
  std::optional<Context> own = Context::create(device);
  std::optional<Module> module{std::in_place, *own,
                               Program{common_source}.compile({.arch = device.arch()})};
  std::optional<MemoryPool> pool{*own};
  std::atomic<bool> dropped{false};
  Gate gate{stream};
  stream.callback([&] {
    module.reset();
    pool.reset();
    dropped = true;
  });
  gate.open();
  while (!dropped) std::this_thread::yield();

  CallLog calls;
  own.reset();
  stream.synchronize();
  EXPECT_THAT(calls.among({"cuModuleUnload", "cuMemPoolDestroy", "cuCtxDestroy"}),
              testing::ElementsAre("cuModuleUnload", "cuMemPoolDestroy", "cuCtxDestroy"));
}

TEST_F(Lifetime, ABorrowedStreamIsFencedWhenItsHandleGoes) {
  Watched watched{device, 8};
  std::optional<Stream> owner{device};
  Gate gate{*owner};
  Stream::borrow(owner->native()).fill(watched.memory, 1);
  owner.reset();
  watched.memory.reset();
  EXPECT_FALSE(watched.freed());
  gate.open();
  context.synchronize();
  EXPECT_TRUE(watched.freed());
}

TEST_F(Lifetime, NothingGrowsOnAStreamThatIsNeverSynchronized) {
  const Kernel add = kernel("add");
  const auto token = std::make_shared<int>();
  std::atomic<int> finished{0};
  for (int round = 1; round <= 200; ++round) {
    stream.launch(add, cover(4), stream.upload(counting(4)), 1, 4);
    stream.keep_alive(token);
    stream.record();
    stream.callback([&] { ++finished; });
    while (finished < round) std::this_thread::yield();
    ASSERT_LE(token.use_count(), 3);
  }
  EXPECT_LE(MemoryPool::of(device).statistics().used, 4096U);
  EXPECT_LE(Event::pending_count(), 2U);
}

/// Threads work on streams and devices chosen at random, and drop objects with work in flight.
TEST_F(Lifetime, RandomWorkOnManyThreadsGivesExactResults) {
  const std::vector<Device> devices = Device::all();
  const Program program{common_source};
  const std::size_t streams_before = Stream::live_count();
  const auto work = [&](unsigned seed) {
    std::mt19937 random{seed};
    const auto any_stream = [&] { return Stream{devices[random() % devices.size()]}; };
    Stream current = any_stream();
    auto values = current.upload(counting(64));
    int total = 0;
    for (int step = 0; step < 60; ++step) {
      switch (random() % 5) {
        case 0: {
          const Stream next = any_stream();
          next.wait(current);
          values = next.upload(values);
          current = next;
          break;
        }
        case 1: current.keep_alive(std::exchange(values, current.upload(values))); break;
        case 2:
          current.callback([doomed = current.upload(values)]() mutable { doomed.reset(); });
          break;
        case 3: ASSERT_EQ(download(values), counting(64, total)) << "seed " << seed; break;
        default:
          current.launch(program.kernel(current.context(), "add"), cover(64), values, step, 64);
          total += step;
      }
    }
    EXPECT_EQ(current.download(values), counting(64, total)) << "seed " << seed;
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 6; ++seed) threads.emplace_back(work, seed);
  }
  for (const Device& each : devices) Context{each}.synchronize();
  EXPECT_EQ(Stream::live_count(), streams_before);
  EXPECT_EQ(Event::pending_count(), 0U);
  for (const Device& each : devices) EXPECT_EQ(MemoryPool::of(each).statistics().used, 0U);
}

}  // namespace
}  // namespace cujit::test
