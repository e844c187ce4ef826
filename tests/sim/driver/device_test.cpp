#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "fixture.hpp"

namespace {

using Devices = Driver;

TEST(Init, MustComeFirst) {
  if (!in_own_process()) return;
  int value = 0;
  CUcontext context = nullptr;
  EXPECT_OK(cuDriverGetVersion(&value));
  EXPECT_GE(value, 12000);
  EXPECT_FAILS(NOT_INITIALIZED, cuDeviceGetCount(&value));
  EXPECT_FAILS(NOT_INITIALIZED, cuCtxGetCurrent(&context));
  EXPECT_FAILS(NOT_INITIALIZED, cuStreamSynchronize(nullptr));
  EXPECT_FAILS(INVALID_VALUE, cuInit(1));
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuDeviceGetCount(&value));
}

TEST(Init, FindsNoDeviceWhenNoneIsVisible) {
  if (!in_own_process()) return;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  int count = 0;
  EXPECT_FAILS(NO_DEVICE, cuInit(0));
  EXPECT_FAILS(NOT_INITIALIZED, cuDeviceGetCount(&count));
}

TEST(Init, StopsReadingVisibleDevicesAtABadOne) {
  if (!in_own_process()) return;
  setenv("CUDA_VISIBLE_DEVICES", "0,-1,1", 1);
  int count = 0;
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuDeviceGetCount(&count));
  EXPECT_EQ(count, 1);
}

TEST(Init, RefusesADeviceThatIsVisibleTwice) {
  if (!in_own_process()) return;
  setenv("CUDA_VISIBLE_DEVICES", "0,0", 1);
  EXPECT_FAILS(INVALID_DEVICE, cuInit(0));
}

TEST_F(Devices, AreLostToAForkedChild) {
  const pid_t child = fork();
  CUdeviceptr data = 0;
  if (child == 0) _exit(cuMemAlloc(&data, 4));
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

TEST_F(Devices, RefuseBadOrdinalsAndAttributes) {
  int value = 0;
  char name[8];
  EXPECT_FAILS(INVALID_DEVICE, cuDeviceGet(&value, 99));
  EXPECT_FAILS(INVALID_DEVICE, cuDeviceGet(&value, -1));
  EXPECT_FAILS(INVALID_VALUE, cuDeviceGet(nullptr, 0));
  EXPECT_FAILS(INVALID_DEVICE, cuDeviceGetName(name, sizeof name, 99));
  EXPECT_FAILS(INVALID_VALUE, cuDeviceGetAttribute(&value, CUdevice_attribute{}, 0));
  EXPECT_FAILS(INVALID_VALUE, cuDeviceGetAttribute(&value, CUdevice_attribute(255), 0));
  EXPECT_FAILS(INVALID_DEVICE, cuDeviceCanAccessPeer(&value, 0, 99));
  EXPECT_FAILS(INVALID_DEVICE,
               cuDeviceGetP2PAttribute(&value, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
  EXPECT_OK(cuDeviceCanAccessPeer(&value, 0, 0));
  EXPECT_EQ(value, 0);
}

TEST_F(Devices, AreFoundByTheirPciId) {
  char id[32];
  CUdevice device = -1;
  EXPECT_OK(cuDeviceGetPCIBusId(id, sizeof id, 0));
  EXPECT_THAT(id, testing::MatchesRegex("[0-9A-F]{4}:[0-9A-F]{2}:[0-9A-F]{2}\\.0"));
  EXPECT_OK(cuDeviceGetByPCIBusId(&device, id));
  EXPECT_EQ(device, 0);
  EXPECT_FAILS(INVALID_DEVICE, cuDeviceGetByPCIBusId(&device, "0000:FF:1F.0"));
  EXPECT_FAILS(INVALID_VALUE, cuDeviceGetByPCIBusId(&device, "nonsense"));
}

TEST(Errors, HaveNamesAndTexts) {
  const char* text = "";
  EXPECT_OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT_STREQ(text, "out of memory");
  EXPECT_FAILS(INVALID_VALUE, cuGetErrorName(CUresult(998), &text));
  EXPECT_EQ(text, nullptr);
}

TEST(ProcAddress, DependsOnTheVersionAndTheDefaultStream) {
  CUdriverProcAddressQueryResult status{};
  const auto find = [&](const char* name, int version, cuuint64_t flags = 0) {
    void* address = &status;
    EXPECT_OK(cuGetProcAddress(name, &address, version, flags, &status)) << name;
    return address;
  };
  const auto exported = [](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); };
  const auto per_thread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  EXPECT_EQ(find("cuMemAlloc", 12000), exported("cuMemAlloc_v2"));
  EXPECT_EQ(find("cuCtxCreate", 11030), exported("cuCtxCreate_v2"));
  EXPECT_EQ(find("cuCtxCreate", 11040), exported("cuCtxCreate_v3"));
  EXPECT_EQ(find("cuMemcpyHtoD", 12000, per_thread), exported("cuMemcpyHtoD_v2_ptds"));
  EXPECT_EQ(find("cuStreamGetCaptureInfo", 12000, per_thread),
            exported("cuStreamGetCaptureInfo_v2_ptsz"));
  EXPECT_EQ(find("cuMemFree", 12000, per_thread), exported("cuMemFree_v2"));
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SUCCESS);
  EXPECT_EQ(find("cuMemAllocAsync", 11000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT_EQ(find("cuMemAlloc_v2", 12000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  void* address = nullptr;
  EXPECT_FAILS(INVALID_VALUE, cuGetProcAddress("cuInit", &address, 99000, 0, &status));
}

}  // namespace
