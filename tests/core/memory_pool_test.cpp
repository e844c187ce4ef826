#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using Pool = GpuTest;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

TEST_F(Pool, StreamsReuseWhatTheContextsPoolKeeps) {
  const MemoryPool pool = MemoryPool::of(device);
  EXPECT_EQ(pool.limits().keep_bytes, device.total_memory() / 16);
  stream.alloc<char>(64 * mebibyte);
  stream.synchronize();
  const std::size_t reserved = pool.statistics().reserved;
  EXPECT_GE(reserved, 64 * mebibyte);

  const auto again = stream.alloc<char>(64 * mebibyte);
  EXPECT_EQ(pool.statistics().used, 64 * mebibyte);
  EXPECT_EQ(pool.statistics().reserved, reserved);
}

TEST_F(Pool, KeepsNoMoreThanItsBoundAndTrims) {
  const MemoryPool pool{device, {.keep_bytes = 64 * mebibyte}};
  stream.alloc<char>(256 * mebibyte, pool);
  stream.synchronize();
  EXPECT_LE(pool.statistics().reserved, 64 * mebibyte);
  EXPECT_EQ(pool.statistics().used_peak, 256 * mebibyte);
  EXPECT_GE(pool.statistics().reserved_peak, 256 * mebibyte);

  stream.alloc<char>(mebibyte, pool);
  stream.synchronize();
  pool.trim();
  EXPECT_EQ(pool.statistics().reserved, 0U);
}

TEST_F(Pool, ItsLimitIsExact) {
  const MemoryPool pool{device, {.max_bytes = 1000}};
  auto most = stream.alloc<char>(999, pool);
  EXPECT_ERROR(stream.alloc<char>(2, pool), OutOfMemory, "999 bytes in use and a limit of 1000");
  most.reset();
  EXPECT_EQ(stream.alloc<char>(1000, pool).size(), 1000U);
  pool.set_limits({});
  EXPECT_EQ(stream.alloc<char>(5000, pool).size(), 5000U);
}

TEST_F(Pool, KeptMemoryIsGivenBackBeforeRunningOut) {
  const std::size_t most = device.free_memory() / 10 * 6;
  const MemoryPool hoarder{device, {.keep_bytes = device.total_memory()}};
  stream.alloc<char>(most, hoarder);
  EXPECT_EQ(DevicePtr<char>(device, most).size(), most);
  EXPECT_EQ(hoarder.statistics().reserved, 0U);
}

TEST_F(Pool, WhatAnotherContextOfTheDeviceKeepsIsGivenBackToo) {
  const Context other = Context::create(device);
  const std::size_t most = device.free_memory() / 10 * 6;
  for (const auto& [keeper, asker] : {std::pair{other, context}, std::pair{context, other}}) {
    const MemoryPool hoarder{keeper, {.keep_bytes = device.total_memory()}};
    Stream{keeper}.alloc<char>(most, hoarder);
    EXPECT_EQ(DevicePtr<char>(asker, most).size(), most);
    EXPECT_EQ(hoarder.statistics().reserved, 0U);
  }
}

TEST_F(Pool, RunningShortWaitsForNoStreamWhoseFreesHavePassed) {
  const Stream other{Context::create(device)};
  const auto kept = other.alloc<int>(1);
  other.fill(kept, 0);
  const auto streams_waited_for = [&] {
    CallLog calls;
    EXPECT_THROW(stream.alloc<char>(2 * device.total_memory()), OutOfMemory);
    return calls.count("cuStreamQuery");
  };
  other.alloc<char>(mebibyte);
  EXPECT_GT(streams_waited_for(), 0);
  other.alloc<char>(mebibyte);
  other.synchronize();
  EXPECT_EQ(streams_waited_for(), 0);
  other.alloc<char>(mebibyte);
  other.download(kept);
  EXPECT_EQ(streams_waited_for(), 0);
}

TEST_F(Pool, ReachingOnePoolsLimitLeavesWhatOthersKeep) {
  const MemoryPool keeper{device};
  stream.alloc<char>(mebibyte, keeper);
  EXPECT_THROW(stream.alloc<char>(2, MemoryPool{device, {.max_bytes = 1}}), OutOfMemory);
  EXPECT_GE(keeper.statistics().reserved, mebibyte);
}

TEST_F(Pool, MemoryOutlivesItsPoolAndStream) {
  const auto values = Stream{device}.alloc<int>(4, MemoryPool{device});
  stream.fill(values, 3);
  EXPECT_EQ(stream.download(values), std::vector(4, 3));
}

TEST_F(Pool, AnotherStreamWaitsUntilAReusedBlockIsFree) {
  const Stream other{device};
  const PinnedPtr<int> seen{device, 1024};
  auto old = stream.upload(std::vector(1024, 1));
  Gate gate{stream};
  stream.copy(old, seen);
  old.reset();
  const auto reused = stream.alloc<int>(1024);
  other.fill(reused, 2);
  EXPECT_FALSE(other.ready());
  gate.open();
  EXPECT_EQ(download(seen), std::vector(1024, 1));
  EXPECT_EQ(other.download(reused), std::vector(1024, 2));
}

}  // namespace
}  // namespace cujit::test
