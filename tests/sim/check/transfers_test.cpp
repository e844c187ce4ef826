// Runs under `--check uninit`, which fails it on a finding.

#include <cuda.h>
#include <gtest/gtest.h>

#include <vector>

namespace {

TEST(Transfers, ACopyFromTwoMappingsInitialisesAllOfItsTarget) {
  constexpr std::size_t page = 2 << 20;
  CUcontext context = nullptr;
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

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
