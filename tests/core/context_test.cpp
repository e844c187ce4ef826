#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using ContextTest = GpuTest;

TEST_F(ContextTest, ThePrimaryContextIsRetainedOnce) {
  CallLog calls;
  EXPECT_EQ(Context{device}, context);
  EXPECT_EQ(Context::borrow(context.native()), context);
  EXPECT_TRUE(context.is_primary());
  EXPECT_EQ(calls.count("cuDevicePrimaryCtxRetain"), 0);
}

TEST_F(ContextTest, ACreatedContextHasItsFlagsAndIsNotCurrent) {
  const Context own = Context::create(device, {.schedule = Schedule::yield});
  EXPECT_EQ(own.flags().schedule, Schedule::yield);
  EXPECT_FALSE(own.is_primary());
  EXPECT_EQ(Context::current(), std::nullopt);
  EXPECT_EQ(Context::borrow(own.native()), own);
  EXPECT_ERROR(own.reset(), ArgumentError, "only a primary context");

  own.set_limit(CU_LIMIT_STACK_SIZE, 2048);
  EXPECT_EQ(own.limit(CU_LIMIT_STACK_SIZE), 2048U);
}

TEST_F(ContextTest, EveryCallLeavesTheCallersContextCurrent) {
  const Context other = Context::create(device);
  {
    const auto outer = context.push();
    {
      const auto inner = other.push();
      const auto values = stream.upload(counting(4));
      stream.launch(kernel("add"), cover(4), values, 1, 4);
      Stream::default_stream(device).wait(stream);
      Stream::default_stream(device).launch(kernel("add"), cover(4), values, 1, 4);
      EXPECT_EQ(download(values), counting(4, 2));
      EXPECT_THROW(stream.alloc<char>(std::size_t{1} << 46), OutOfMemory);
      EXPECT_EQ(Context::current(), other);
    }
    EXPECT_EQ(Context::current(), context);
  }
  EXPECT_EQ(Context::current(), std::nullopt);
}

TEST_F(ContextTest, NothingIsSwitchedWhenTheContextIsAlreadyCurrent) {
  std::jthread{[&] {
    context.make_current();
    CallLog calls;
    stream.download(stream.upload(counting(4)));
    EXPECT_EQ(calls.count("cuCtxPushCurrent"), 0);
    EXPECT_EQ(Context::current(), context);
  }};
}

TEST_F(ContextTest, ItsObjectsKeepItAliveAndTheKernelCacheDoesNot) {
  CallLog calls;
  std::optional<Context> own = Context::create(device);
  std::optional<Stream> own_stream{*own};
  std::optional<Kernel> add = Program{common_source}.kernel(*own, "add");
  auto values = own_stream->upload(counting(4));
  own.reset();
  own_stream->launch(*add, cover(4), values, 1, 4);
  own_stream.reset();
  add.reset();
  EXPECT_EQ(download(values), counting(4, 1));
  EXPECT_EQ(calls.count("cuCtxDestroy"), 0);
  values.reset();
  EXPECT_EQ(calls.count("cuModuleUnload"), 1);
  EXPECT_EQ(calls.count("cuCtxDestroy"), 1);
}

TEST_F(ContextTest, ABorrowedContextIsUsedAndNotDestroyed) {
  CUcontext raw = CUJIT_GET(here, cuCtxCreate, 0, device.native());
  {
    const Context borrowed = Context::current().value();
    EXPECT_EQ(borrowed.native(), raw);
    EXPECT_EQ(download(DevicePtr<int>{borrowed, counting(4)}), counting(4));
  }
  EXPECT_NO_THROW(CUJIT_CALL(here, cuCtxDestroy, raw));
}

TEST_F(ContextTest, AKernelOfAnotherContextIsRefused) {
  const Stream elsewhere{Context::create(device)};
  EXPECT_ERROR(elsewhere.launch(kernel("add"), cover(1), nullptr, 1, 0), ArgumentError,
               "loaded in the primary context of device 0");
}

TEST_F(ContextTest, MemoryIsCopiedBetweenContexts) {
  const Context other = Context::create(device);
  const DevicePtr<int> there{other, 100};
  stream.copy(stream.upload(counting(100)), there);
  EXPECT_EQ(download(there), counting(100));
}

TEST_F(ContextTest, MemoryIsCopiedBetweenDevicesWithoutPeerAccess) {
  SKIP_WITHOUT_SECOND_DEVICE();
  const Stream far{Device{1}};
  const auto here_values = stream.upload(counting(100));
  far.wait(stream);
  const auto there = far.upload(here_values);
  EXPECT_EQ(download(DevicePtr<int>{device, there}), counting(100));
  EXPECT_ERROR(far.launch(kernel("add"), cover(1), there, 1, 1), ArgumentError, "of device 1");
}

TEST_F(ContextTest, PeerAccessOpensPlainAndPooledMemory) {
  SKIP_WITHOUT_SECOND_DEVICE();
  const Device peer{1};
  if (!device.can_access_peer(peer)) GTEST_SKIP() << "the devices are not peers";
  EXPECT_EQ(device.peer_attribute(CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, peer), 1);

  const Stream far{peer};
  const Kernel add = kernel("add");
  const auto pooled = far.upload(counting(8));
  const DevicePtr<int> plain{peer, counting(8)};
  far.synchronize();
  EXPECT_THAT([&] { stream.launch(add, cover(8), plain, 1, 8); },
              testing::ThrowsMessage<ArgumentError>(
                  testing::ContainsRegex("argument 1 is memory of .*device 1.*device 0")));
  EXPECT_ERROR(stream.fill(pooled, 0), ArgumentError, "no peer access");

  context.enable_peer_access(peer);
  context.enable_peer_access(peer);
  const auto from_later_pool = far.alloc<int>(8, MemoryPool{peer});
  stream.fill(from_later_pool, 7);
  stream.launch(add, cover(8), pooled, 1, 8);
  stream.launch(add, cover(8), plain, 2, 8);
  EXPECT_EQ(download(pooled), counting(8, 1));
  EXPECT_EQ(download(plain), counting(8, 2));
  EXPECT_EQ(download(from_later_pool), std::vector(8, 7));
  EXPECT_FALSE(Context{peer}.has_peer_access(context));

  context.disable_peer_access(peer);
  EXPECT_ERROR(stream.launch(add, cover(8), pooled, 1, 8), ArgumentError, "no peer access");
}

}  // namespace
}  // namespace cujit::test
