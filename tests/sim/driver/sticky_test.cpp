#include "fixture.hpp"

namespace {

using Faults = Driver;

TEST_F(Faults, AWildAccessFailsEveryLaterUseOfTheContext) {
  if (!in_own_process()) return;
  CUdeviceptr data = ints(1);
  CUevent event = new_event();
  CUfunction add = kernel("add");
  CUstream other = new_stream();
  CUmemoryPool pool = nullptr;
  CUgraph graph = nullptr;
  CUcontext seen = nullptr;
  CUstreamCaptureStatus status{};
  unsigned long long id = 0;
  int value = 0;
  size_t bytes = 0;
  void* pinned = nullptr;
  ASSERT_OK(cuMemAllocHost(&pinned, 4));
  ASSERT_OK(cuDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_OK(launch("add", stream, 16, 1));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamSynchronize(stream));

  EXPECT_FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamQuery(other));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamIsCapturing(other, &status));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemcpyDtoH(&value, data, 4));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemGetInfo(&bytes, &bytes));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuEventRecord(event, other));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuEventQuery(event));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuModuleGetFunction(&add, module, "add"));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemFree(data));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemFreeHost(pinned));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemAlloc(&data, 4));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuEventDestroy(event));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamGetId(other, &id));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamDestroy(other));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuModuleUnload(module));

  EXPECT_OK(cuGraphCreate(&graph, 0));
  EXPECT_OK(cuMemPoolTrimTo(pool, 0));
  EXPECT_OK(cuCtxGetDevice(&value));
  EXPECT_OK(cuCtxGetId(context, &id));
  EXPECT_OK(cuCtxGetCurrent(&seen));
  EXPECT_OK(cuCtxPushCurrent(context));
  EXPECT_OK(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  EXPECT_OK(cuDevicePrimaryCtxRetain(&seen, 0));
}

TEST_F(Faults, OutlastAReset) {
  if (!in_own_process()) return;
  CUdeviceptr data = 0;
  EXPECT_OK(launch("add", stream, 16, 1));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  EXPECT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuDevicePrimaryCtxRetain(&context, 0));
  EXPECT_FAILS(CONTEXT_IS_DESTROYED, cuMemAlloc(&data, 4));
}

TEST_F(Faults, ReachOtherContextsOfTheDevice) {
  if (!in_own_process()) return;
  CUcontext other = nullptr;
  CUdeviceptr data = 0;
  ASSERT_OK(create_context(&other));
  EXPECT_OK(launch("add", stream, 16, 1));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamSynchronize(stream));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuMemAlloc(&data, 4));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  EXPECT_OK(cuCtxDestroy(other));
  EXPECT_FAILS(ILLEGAL_ADDRESS, create_context(&other));
}

TEST_F(Faults, AMisalignedAccessHasItsOwnCode) {
  if (!in_own_process()) return;
  EXPECT_OK(launch("add", stream, ints(4) + 2, 1));
  EXPECT_FAILS(MISALIGNED_ADDRESS, cuStreamSynchronize(stream));
}

TEST_F(Faults, OrdinaryHostMemoryIsOutOfReach) {
  if (attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0) {
    GTEST_SKIP() << "this GPU can reach it";
  }
  if (!in_own_process()) return;
  int value = 0;
  EXPECT_OK(launch("add", stream, reinterpret_cast<CUdeviceptr>(&value), 1));
  EXPECT_FAILS(ILLEGAL_ADDRESS, cuStreamSynchronize(stream));
  EXPECT_EQ(value, 0);
}

TEST_F(Faults, ATrapSkipsHostFunctionsButNotCallbacks) {
  if (!in_own_process()) return;
  static std::atomic<bool> function_ran;
  static std::atomic<CUresult> status;
  kernel("give_up");
  {
    const Gate gate{stream};
    EXPECT_OK(launch("give_up", stream, 0, 0));
    EXPECT_OK(cuStreamAddCallback(
        stream, [](CUstream, CUresult seen, void*) { status = seen; }, nullptr, 0));
    EXPECT_OK(cuLaunchHostFunc(stream, [](void*) { function_ran = true; }, nullptr));
  }
  EXPECT_FAILS(LAUNCH_FAILED, cuStreamSynchronize(stream));
  eventually([] { return status != CUDA_SUCCESS; });
  EXPECT_FAILS(LAUNCH_FAILED, status);
  EXPECT_FALSE(function_ran);
}

}  // namespace
