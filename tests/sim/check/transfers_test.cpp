// Runs under `--check uninit`, which fails it on a finding.

#include <cuda.h>
#include <gtest/gtest.h>

#include <vector>

namespace {

constexpr std::size_t page = 2 << 20;

class Mappings : public testing::Test {
 protected:
  void SetUp() override {
    CUcontext context = nullptr;
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = access.location;
  }

  CUmemAllocationProp properties{};
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
};

// The fence makes the checks run the launch on one thread, which must not add a second time.
TEST_F(Mappings, ALaunchThroughAliasesRunsOnce) {
  CUdeviceptr first = 0;
  CUmemGenericAllocationHandle memory = 0;
  ASSERT_EQ(cuMemAddressReserve(&first, 2 * page, 0, 0, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuMemCreate(&memory, page, &properties, 0), CUDA_SUCCESS);
  CUdeviceptr second = first + page;
  ASSERT_EQ(cuMemMap(first, page, 0, memory, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuMemMap(second, page, 0, memory, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuMemSetAccess(first, 2 * page, &access, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuMemsetD32(first, 0, 1), CUDA_SUCCESS);

  constexpr auto ptx = R"(.version 8.0
    .target sm_80
    .address_size 64
    .visible .entry add(.param .u64 a, .param .u64 b) {
      .reg .b64 %x;
      ld.param.u64 %x, [a];
      red.global.add.u32 [%x], 1;
      fence.proxy.alias;
      ld.param.u64 %x, [b];
      red.global.add.u32 [%x], 1;
      fence.sc.gpu;
    })";
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  ASSERT_EQ(cuModuleLoadData(&module, ptx), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleGetFunction(&add, module, "add"), CUDA_SUCCESS);
  void* arguments[]{&first, &second};
  ASSERT_EQ(cuLaunchKernel(add, 2, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr), CUDA_SUCCESS);
  int total = 0;
  ASSERT_EQ(cuMemcpyDtoH(&total, first, sizeof total), CUDA_SUCCESS);
  EXPECT_EQ(total, 4);
}

TEST_F(Mappings, ACopyFromTwoInitialisesAllOfItsTarget) {
  CUdeviceptr source = 0;
  ASSERT_EQ(cuMemAddressReserve(&source, 2 * page, 0, 0, 0), CUDA_SUCCESS);
  for (const CUdeviceptr half : {source, source + page}) {
    CUmemGenericAllocationHandle memory = 0;
    ASSERT_EQ(cuMemCreate(&memory, page, &properties, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuMemMap(half, page, 0, memory, 0), CUDA_SUCCESS);
  }
  ASSERT_EQ(cuMemSetAccess(source, 2 * page, &access, 1), CUDA_SUCCESS);

  CUdeviceptr target = 0;
  std::vector<char> host(2 * page);
  ASSERT_EQ(cuMemAlloc(&target, host.size()), CUDA_SUCCESS);
  EXPECT_EQ(cuMemcpyDtoD(target, source, host.size()), CUDA_SUCCESS);
  EXPECT_EQ(cuMemcpyDtoH(host.data(), target, host.size()), CUDA_SUCCESS);
}

}  // namespace
