#include "fixture.hpp"

namespace {

constexpr cuuint64_t mebibyte = 1 << 20;

class Pools : public Driver {
 protected:
  static CUmemoryPool create(size_t max_size = 0) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    properties.maxSize = max_size;
    CUmemoryPool pool = nullptr;
    EXPECT_OK(cuMemPoolCreate(&pool, &properties));
    return pool;
  }

  static cuuint64_t get(CUmemoryPool pool, CUmemPool_attribute which) {
    cuuint64_t value = 0;
    EXPECT_OK(cuMemPoolGetAttribute(pool, which, &value));
    return value;
  }
};

TEST_F(Pools, GiveMemoryBackAtASynchronization) {
  CUmemoryPool pool = create();
  CUdeviceptr data = 0;
  ASSERT_OK(cuMemAllocFromPoolAsync(&data, 1000, pool, stream));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 1000U);
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 32 * mebibyte);
  {
    const Gate gate{stream};
    EXPECT_OK(cuMemFreeAsync(data, stream));
    EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0U);
    EXPECT_OK(cuMemPoolTrimTo(pool, 0));
    EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 32 * mebibyte);
  }
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0U);
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH), 1000U);
  EXPECT_OK(cuMemPoolDestroy(pool));
}

TEST_F(Pools, KeepMemoryUpToTheirThreshold) {
  CUmemoryPool pool = create();
  cuuint64_t threshold = 80 * mebibyte;
  CUdeviceptr data = 0;
  EXPECT_OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
  ASSERT_OK(cuMemAllocFromPoolAsync(&data, 200 * mebibyte, pool, stream));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) / mebibyte, 224U);
  EXPECT_OK(cuMemFreeAsync(data, stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) / mebibyte, 64U);
  EXPECT_OK(cuMemPoolTrimTo(pool, 20 * mebibyte));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) / mebibyte, 32U);
  EXPECT_FAILS(INVALID_VALUE,
               cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &threshold));
  EXPECT_OK(cuMemPoolDestroy(pool));
}

TEST_F(Pools, StopAtTheirMaximumSize) {
  CUmemoryPool pool = create(64 * mebibyte);
  CUdeviceptr data = 0;
  EXPECT_FAILS(OUT_OF_MEMORY, cuMemAllocFromPoolAsync(&data, 65 * mebibyte, pool, stream));
  EXPECT_OK(cuMemAllocFromPoolAsync(&data, 64 * mebibyte, pool, stream));
  EXPECT_OK(cuMemFree(data));
  EXPECT_OK(cuMemPoolDestroy(pool));
}

TEST_F(Pools, GoOnCountingWhatAPlainFreeTakes) {
  CUmemoryPool pool = create();
  CUdeviceptr data = 0;
  ASSERT_OK(cuMemAllocFromPoolAsync(&data, 1000, pool, stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_OK(cuMemFree(data));
  EXPECT_OK(cuMemPoolTrimTo(pool, 0));
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0U);
  EXPECT_EQ(get(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 1000U);
  EXPECT_OK(cuMemPoolDestroy(pool));
}

TEST_F(Pools, MemoryOutlivesItsPoolAndIsFreedInStreamOrder) {
  CUmemoryPool pool = create();
  const CUdeviceptr result = ints(1);
  CUdeviceptr data = 0;
  ASSERT_OK(cuMemAllocFromPoolAsync(&data, 4, pool, stream));
  EXPECT_OK(cuMemPoolDestroy(pool));
  EXPECT_OK(cuMemsetD32Async(data, 4, 1, stream));
  EXPECT_OK(launch("add", stream, data, 1));
  EXPECT_OK(cuMemcpyDtoDAsync(result, data, 4, stream));
  EXPECT_OK(cuMemFreeAsync(data, stream));
  EXPECT_THAT(read(result), ElementsAre(5));
}

TEST_F(Pools, RefuseMisuse) {
  CUmemoryPool pool = nullptr;
  CUdeviceptr data = 1;
  ASSERT_OK(cuDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemPoolDestroy(pool));
  EXPECT_OK(cuMemAllocAsync(&data, 0, stream));
  EXPECT_EQ(data, 0U);
  EXPECT_OK(cuMemFreeAsync(0, stream));
  EXPECT_FAILS(OUT_OF_MEMORY, cuMemAllocAsync(&data, size_t{1} << 50, stream));
  EXPECT_FAILS(INVALID_VALUE, cuMemFreeAsync(4096, stream));
  CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_NONE};
  EXPECT_FAILS(INVALID_DEVICE, cuMemPoolSetAccess(pool, &access, 1));
  access = {{CU_MEM_LOCATION_TYPE_DEVICE, 99}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  EXPECT_FAILS(INVALID_DEVICE, cuMemPoolSetAccess(pool, &access, 1));
  ASSERT_OK(cuMemAlloc(&data, 4));
  EXPECT_OK(cuMemFreeAsync(data, stream));
}

}  // namespace
