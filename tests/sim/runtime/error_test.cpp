#include <atomic>
#include <thread>

#include "fixture.hpp"

namespace {

using LastError = Runtime;

TEST_F(LastError, OutlastsSuccessesUntilItIsRead) {
  EXPECT_FAILS(InvalidDevice, cudaSetDevice(99));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_FAILS(InvalidDevice, cudaPeekAtLastError());
  EXPECT_FAILS(InvalidDevice, cudaGetLastError());
  EXPECT_OK(cudaGetLastError());
}

TEST_F(LastError, IsTheLatestFailure) {
  void* pointer = nullptr;
  EXPECT_FAILS(InvalidDevice, cudaSetDevice(-1));
  EXPECT_FAILS(MemoryAllocation, cudaMalloc(&pointer, size_t{1} << 50));
  EXPECT_FAILS(MemoryAllocation, cudaGetLastError());
}

TEST_F(LastError, BelongsToOneThread) {
  EXPECT_FAILS(InvalidDevice, cudaSetDevice(99));
  std::thread{[] { EXPECT_OK(cudaGetLastError()); }}.join();
  EXPECT_FAILS(InvalidDevice, cudaGetLastError());
}

TEST_F(LastError, IgnoresNotReady) {
  std::atomic<bool> go{false};
  const auto wait = [](void* flag) {
    while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
  };
  ASSERT_OK(cudaLaunchHostFunc(stream, wait, &go));
  EXPECT_FAILS(NotReady, cudaStreamQuery(stream));
  EXPECT_OK(cudaGetLastError());
  go = true;
  EXPECT_OK(cudaStreamSynchronize(stream));
}

TEST(Errors, AFaultFailsEveryLaterUseOfTheDevice) {
  in_new_process([] {
    void* pointer = nullptr;
    int device = 0;
    kernels::add(reinterpret_cast<int*>(16), 1, 1, 1);
    EXPECT_FAILS(IllegalAddress, cudaDeviceSynchronize());
    EXPECT_FAILS(IllegalAddress, cudaGetLastError());
    EXPECT_OK(cudaGetLastError());
    EXPECT_FAILS(IllegalAddress, cudaMalloc(&pointer, 4));
    EXPECT_FAILS(IllegalAddress, cudaPeekAtLastError());
    EXPECT_FAILS(IllegalAddress, cudaFree(nullptr));
    EXPECT_OK(cudaGetDevice(&device));
    EXPECT_OK(cudaSetDevice(0));
    EXPECT_OK(cudaDeviceReset());
    EXPECT_FAILS(DevicesUnavailable, cudaMalloc(&pointer, 4));
  });
}

TEST(Errors, WithNoVisibleDeviceEveryCallSaysSo) {
  in_new_process([] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    int value = 5;
    void* pointer = nullptr;
    EXPECT_FAILS(NoDevice, cudaGetDeviceCount(&value));
    EXPECT_EQ(value, 5);
    EXPECT_FAILS(NoDevice, cudaMalloc(&pointer, 4));
    EXPECT_FAILS(NoDevice, cudaGetLastError());
    EXPECT_FAILS(NoDevice, cudaGetLastError());
    EXPECT_OK(cudaDriverGetVersion(&value));
  });
}

TEST(Errors, HaveNamesAndTexts) {
  EXPECT_STREQ(cudaGetErrorString(cudaSuccess), "no error");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidResourceHandle), "invalid resource handle");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorInitializationError), "initialization error");
  EXPECT_STREQ(cudaGetErrorName(static_cast<cudaError_t>(998)), "unrecognized error code");
  EXPECT_STREQ(cudaGetErrorString(static_cast<cudaError_t>(998)), "unrecognized error code");
}

}  // namespace
