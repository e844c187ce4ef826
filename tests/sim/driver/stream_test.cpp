#include <thread>

#include "fixture.hpp"

namespace {

using Streams = Driver;
using Events = Driver;

TEST_F(Streams, RunBehindTheHostAndBesideEachOther) {
  const CUdeviceptr data = ints(1);
  CUstream other = new_stream();
  Gate gate{stream};
  EXPECT_OK(launch("append", stream, data, 2));
  EXPECT_OK(launch("append", other, data, 1));
  EXPECT_OK(cuStreamSynchronize(other));
  EXPECT_FAILS(NOT_READY, cuStreamQuery(stream));
  gate.open();
  EXPECT_THAT(read(data), ElementsAre(12));
  EXPECT_OK(cuStreamQuery(stream));
}

TEST_F(Streams, AKernelCanWaitForAnotherStream) {
  const CUdeviceptr flag = ints(1);
  CUstream other = new_stream();
  EXPECT_OK(launch("spin", stream, flag, 1));
  EXPECT_FAILS(NOT_READY, cuStreamQuery(stream));
  EXPECT_OK(launch("add", other, flag, 1));
  EXPECT_OK(cuStreamSynchronize(stream));
}

TEST_F(Streams, TheLegacyStreamOrdersBlockingStreamsOnly) {
  const CUdeviceptr data = ints(1);
  CUstream blocking = new_stream(CU_STREAM_DEFAULT);
  Gate gate{blocking};
  EXPECT_FAILS(NOT_READY, cuStreamQuery(nullptr));
  EXPECT_OK(launch("append", blocking, data, 2));
  EXPECT_OK(launch("append", nullptr, data, 3));
  EXPECT_OK(launch("append", CU_STREAM_PER_THREAD, data, 4));
  EXPECT_OK(launch("append", stream, data, 1));
  EXPECT_OK(cuStreamSynchronize(stream));
  gate.open();
  EXPECT_OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
  EXPECT_THAT(read(data), ElementsAre(1234));
}

TEST_F(Streams, HaveReadAPageableSourceOnReturn) {
  const CUdeviceptr data = ints(1);
  int value = 1;
  Gate gate{stream};
  EXPECT_OK(cuMemcpyHtoDAsync(data, &value, sizeof value, stream));
  value = 2;
  gate.open();
  EXPECT_THAT(read(data), ElementsAre(1));
}

TEST_F(Streams, ReadPinnedMemoryWhenTheCopyRuns) {
  const CUdeviceptr data = ints(1);
  void* pinned = nullptr;
  ASSERT_OK(cuMemAllocHost(&pinned, 4));
  *static_cast<int*>(pinned) = 1;
  Gate gate{stream};
  EXPECT_OK(cuMemcpyHtoDAsync(data, pinned, 4, stream));
  *static_cast<int*>(pinned) = 2;
  gate.open();
  EXPECT_THAT(read(data), ElementsAre(2));
  EXPECT_OK(cuMemFreeHost(pinned));
}

TEST_F(Streams, FinishTheirWorkAfterBeingDestroyed) {
  const CUdeviceptr data = ints(1);
  CUstream doomed = nullptr;
  ASSERT_OK(cuStreamCreate(&doomed, 0));
  Gate gate{doomed};
  EXPECT_OK(launch("add", doomed, data, 1));
  EXPECT_OK(cuStreamDestroy(doomed));
  gate.open();
  EXPECT_OK(cuCtxSynchronize());
  EXPECT_THAT(read(data), ElementsAre(1));
}

TEST_F(Streams, KnowTheirProperties) {
  int greatest = 0;
  int priority = 0;
  unsigned long long ids[2] = {};
  CUstream urgent = nullptr;
  EXPECT_FAILS(INVALID_VALUE, cuStreamCreate(&urgent, 2));
  EXPECT_FAILS(INVALID_HANDLE, cuStreamDestroy(nullptr));
  EXPECT_FAILS(INVALID_HANDLE, cuStreamDestroy(CU_STREAM_PER_THREAD));
  EXPECT_OK(cuCtxGetStreamPriorityRange(nullptr, &greatest));
  ASSERT_OK(cuStreamCreateWithPriority(&urgent, 0, -100));
  EXPECT_OK(cuStreamGetPriority(urgent, &priority));
  EXPECT_EQ(priority, greatest);
  CUstreamAttrValue value{};
  EXPECT_OK(cuStreamGetAttribute(urgent, CU_STREAM_ATTRIBUTE_PRIORITY, &value));
  EXPECT_EQ(value.priority, greatest);
  EXPECT_FAILS(INVALID_VALUE,
               cuStreamGetAttribute(urgent, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
  EXPECT_OK(cuStreamDestroy(urgent));
  EXPECT_OK(cuStreamGetId(CU_STREAM_PER_THREAD, &ids[0]));
  std::thread{[&] {
    EXPECT_OK(cuCtxSetCurrent(context));
    EXPECT_OK(cuStreamGetId(CU_STREAM_PER_THREAD, &ids[1]));
  }}.join();
  EXPECT_NE(ids[0], ids[1]);
}

TEST_F(Streams, HostFunctionsHaveNoContextToCallWith) {
  const auto misbehave = [](void* data) {
    CUdeviceptr more = 0;
    CUcontext current = nullptr;
    int count = 0;
    EXPECT_FAILS(NOT_PERMITTED, cuMemAlloc(&more, 4));
    const auto& [own, event] = *static_cast<std::pair<CUstream, CUevent>*>(data);
    CUstreamCaptureStatus status{};
    EXPECT_FAILS(NOT_READY, cuStreamQuery(own));
    EXPECT_OK(cuEventQuery(event));
    EXPECT_OK(cuStreamIsCapturing(own, &status));
    EXPECT_OK(cuEventRecord(event, own));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    EXPECT_OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT_OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT_FAILS(NOT_PERMITTED, cuCtxGetCurrent(&current));
    EXPECT_FAILS(NOT_PERMITTED, cuDeviceGetCount(&count));
  };
  std::pair handles{stream, new_event()};
  EXPECT_OK(cuLaunchHostFunc(stream, misbehave, &handles));
  EXPECT_FAILS(INVALID_VALUE, cuLaunchHostFunc(stream, nullptr, nullptr));
  EXPECT_OK(cuStreamSynchronize(stream));
}

TEST_F(Streams, WaitForAValue) {
  const CUdeviceptr flag = ints(1);
  CUstream other = new_stream();
  EXPECT_OK(cuStreamWaitValue32(stream, flag, 5, CU_STREAM_WAIT_VALUE_GEQ));
  EXPECT_FAILS(NOT_READY, cuStreamQuery(stream));
  EXPECT_OK(cuStreamWriteValue32(other, flag, 6, 0));
  EXPECT_THAT(read(flag), ElementsAre(6));
}

TEST_F(Streams, TakeWorkFromManyThreads) {
  const CUdeviceptr data = ints(1);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (int i = 0; i < 1000; ++i) EXPECT_OK(launch("add", stream, data, 1));
    }};
  }
  threads.clear();
  EXPECT_THAT(read(data), ElementsAre(8000));
}

TEST_F(Events, OrderOneStreamAfterAnother) {
  const CUdeviceptr data = ints(1);
  CUstream other = new_stream();
  CUevent event = new_event();
  Gate gate{other};
  EXPECT_OK(launch("append", other, data, 1));
  EXPECT_OK(cuEventRecord(event, other));
  EXPECT_OK(cuStreamWaitEvent(stream, event, 0));
  EXPECT_OK(launch("append", stream, data, 2));
  EXPECT_FAILS(NOT_READY, cuEventQuery(event));
  EXPECT_FAILS(NOT_READY, cuStreamQuery(stream));
  gate.open();
  EXPECT_THAT(read(data), ElementsAre(12));
  EXPECT_OK(cuEventQuery(event));
}

TEST_F(Events, TimeOnlyWhatWasRecordedAndFinished) {
  CUevent start = new_event();
  CUevent end = new_event();
  CUevent untimed = new_event(CU_EVENT_DISABLE_TIMING);
  float time = 0;
  EXPECT_OK(cuEventQuery(start));
  EXPECT_OK(cuEventSynchronize(start));
  EXPECT_FAILS(INVALID_HANDLE, cuEventElapsedTime(&time, start, end));
  EXPECT_OK(cuEventRecord(untimed, stream));
  EXPECT_OK(cuEventRecord(start, stream));
  EXPECT_OK(cuEventSynchronize(start));
  Gate gate{stream};
  EXPECT_OK(cuEventRecord(end, stream));
  EXPECT_FAILS(NOT_READY, cuEventElapsedTime(&time, start, end));
  std::this_thread::sleep_for(std::chrono::milliseconds{5});
  gate.open();
  EXPECT_OK(cuEventSynchronize(end));
  EXPECT_OK(cuEventElapsedTime(&time, start, end));
  EXPECT_GT(time, 4.0F);
  EXPECT_FAILS(INVALID_HANDLE, cuEventElapsedTime(&time, untimed, end));
  EXPECT_FAILS(INVALID_VALUE, cuEventCreate(&end, CU_EVENT_INTERPROCESS));
  EXPECT_FAILS(INVALID_HANDLE, cuEventRecord(nullptr, stream));
  EXPECT_FAILS(ILLEGAL_STATE, cuEventRecordWithFlags(start, stream, CU_EVENT_RECORD_EXTERNAL));
}

}  // namespace
