#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "fixture.hpp"

namespace {

using Devices = Runtime;

template <class Function>
Function* driver_call(const char* name) {
  void* address = nullptr;
  EXPECT_OK(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, nullptr));
  return reinterpret_cast<Function*>(address);
}

int attribute(cudaDeviceAttr which) {
  int value = -1;
  EXPECT_OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

TEST_F(Devices, HavePropertiesThatAgreeWithTheirAttributes) {
  cudaDeviceProp p{};
  size_t free = 0;
  size_t total = 0;
  ASSERT_OK(cudaGetDeviceProperties(&p, 0));
  ASSERT_OK(cudaMemGetInfo(&free, &total));
  EXPECT_STRNE(p.name, "");
  EXPECT_EQ(p.totalGlobalMem, total);
  EXPECT_EQ(p.major, attribute(cudaDevAttrComputeCapabilityMajor));
  EXPECT_EQ(p.multiProcessorCount, attribute(cudaDevAttrMultiProcessorCount));
  EXPECT_EQ(p.sharedMemPerBlockOptin, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  EXPECT_THAT(p.maxThreadsDim, ElementsAre(1024, 1024, 64));
  EXPECT_THAT(p.maxGridSize, ElementsAre(2147483647, 65535, 65535));
  EXPECT_FAILS(InvalidDevice, cudaGetDeviceProperties(&p, 99));
  EXPECT_FAILS(InvalidValue, cudaGetDeviceProperties(nullptr, 0));
  EXPECT_FAILS(InvalidValue, cudaGetDeviceCount(nullptr));
}

TEST_F(Devices, AreFoundByTheirPciId) {
  char id[32] = "";
  int device = -1;
  ASSERT_OK(cudaDeviceGetPCIBusId(id, sizeof id, 0));
  EXPECT_OK(cudaDeviceGetByPCIBusId(&device, id));
  EXPECT_EQ(device, 0);
}

TEST_F(Devices, AreChosenByEachThreadForItself) {
  int count = 0;
  int device = -1;
  ASSERT_OK(cudaGetDeviceCount(&count));
  ASSERT_OK(cudaSetDevice(count - 1));
  std::thread{[&] { EXPECT_OK(cudaGetDevice(&device)); }}.join();
  EXPECT_EQ(device, 0);
  EXPECT_FAILS(InvalidDevice, cudaSetDevice(count));
  EXPECT_OK(cudaGetDevice(&device));
  EXPECT_EQ(device, count - 1);
}

TEST_F(Devices, AreNotTheirOwnPeers) {
  EXPECT_FAILS(PeerAccessUnsupported, cudaDeviceEnablePeerAccess(0, 0));
  EXPECT_FAILS(InvalidDevice, cudaDeviceEnablePeerAccess(99, 0));
}

TEST_F(Devices, CannotBeUsedByAForkedChild) {
  const pid_t child = fork();
  void* pointer = nullptr;
  if (child == 0) _exit(cudaMalloc(&pointer, 4));
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), cudaErrorInitializationError);
}

TEST_F(Devices, ShareTheirPrimaryContextWithTheDriver) {
  CUcontext current = nullptr;
  CUcontext primary = nullptr;
  EXPECT_EQ(driver_call<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&current), CUDA_SUCCESS);
  driver_call<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&primary, 0);
  driver_call<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease")(0);
  EXPECT_NE(current, nullptr);
  EXPECT_EQ(current, primary);
}

TEST_F(Devices, ReportAnUnknownDriverCallThroughTheStatus) {
  void* address = &address;
  cudaDriverEntryPointQueryResult status{};
  EXPECT_OK(cudaGetDriverEntryPointByVersion("cuNoSuchCall", &address, 12000, 0, &status));
  EXPECT_EQ(address, nullptr);
  EXPECT_EQ(status, cudaDriverEntryPointSymbolNotFound);
}

TEST(Device, QueriesMakeNoContext) {
  in_new_process([] {
    cudaDeviceProp properties{};
    unsigned flags = 0;
    int value = 1;
    const auto state =
        driver_call<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
    EXPECT_OK(cudaGetDevice(&value));
    EXPECT_OK(cudaGetDeviceProperties(&properties, 0));
    state(0, &flags, &value);
    EXPECT_EQ(value, 0);
    EXPECT_OK(cudaFree(nullptr));
    state(0, &flags, &value);
    EXPECT_EQ(value, 1);
  });
}

TEST(Device, AResetFreesMemoryAndRestoresVariables) {
  in_new_process([] {
    int* pointer = nullptr;
    int value = 5;
    unsigned flags = 0;
    EXPECT_OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    EXPECT_OK(cudaGetDeviceFlags(&flags));
    EXPECT_EQ(flags, cudaDeviceScheduleBlockingSync | cudaDeviceMapHost);
    EXPECT_OK(cudaMalloc(&pointer, 4));
    EXPECT_OK(cudaMemcpyToSymbol(kernels::counter_symbol, &value, 4));
    EXPECT_OK(cudaDeviceReset());
    EXPECT_FAILS(InvalidValue, cudaFree(pointer));
    EXPECT_OK(cudaMemcpyFromSymbol(&value, kernels::counter_symbol, 4));
    EXPECT_EQ(value, 100);
  });
}

}  // namespace
