#include <numeric>

#include "fixture.hpp"

namespace {

using Memory = Driver;

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

template <class T>
T pointer_attribute(CUpointer_attribute which, CUdeviceptr data) {
  T value{};
  EXPECT_OK(cuPointerGetAttribute(&value, which, data)) << which;
  return value;
}

TEST_F(Memory, RefusesBadAllocations) {
  CUdeviceptr data = 1;
  void* host = &data;
  size_t total = 0;
  ASSERT_OK(cuDeviceTotalMem(&total, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemAlloc(&data, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemAlloc(nullptr, 4));
  EXPECT_FAILS(OUT_OF_MEMORY, cuMemAlloc(&data, total + 1));
  EXPECT_FAILS(OUT_OF_MEMORY, cuMemAlloc(&data, SIZE_MAX));
  EXPECT_FAILS(INVALID_VALUE, cuMemAllocManaged(&data, 0, CU_MEM_ATTACH_GLOBAL));
  EXPECT_FAILS(INVALID_VALUE, cuMemAllocManaged(&data, 4, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostAlloc(&host, 4, 64));
  EXPECT_FAILS(INVALID_VALUE, cuMemAllocPitch(&data, &total, 10, 10, 3));
  EXPECT_OK(cuMemHostAlloc(&host, 0, 0));
  EXPECT_EQ(host, nullptr);
}

TEST_F(Memory, IsFreedOnceByTheCallOfItsKind) {
  CUdeviceptr data = 0;
  void* pinned = nullptr;
  ASSERT_OK(cuMemAlloc(&data, 1000));
  ASSERT_OK(cuMemAllocHost(&pinned, 1000));
  EXPECT_EQ(data % 256, 0U);
  EXPECT_FAILS(INVALID_VALUE, cuMemFree(data + 4));
  EXPECT_FAILS(INVALID_VALUE, cuMemFree(address(pinned)));
  EXPECT_FAILS(INVALID_VALUE, cuMemFreeHost(reinterpret_cast<void*>(data)));
  EXPECT_FAILS(INVALID_VALUE, cuMemFreeHost(&data));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostUnregister(pinned));
  EXPECT_OK(cuMemFree(data));
  EXPECT_FAILS(INVALID_VALUE, cuMemFree(data));
  EXPECT_OK(cuMemFreeHost(pinned));
  EXPECT_OK(cuMemFree(0));
  EXPECT_OK(cuMemFreeHost(nullptr));
}

TEST_F(Memory, CopiesStayInsideAllocations) {
  const CUdeviceptr data = ints(250);
  std::vector<int> host(1000);
  void* pinned = nullptr;
  ASSERT_OK(cuMemAllocHost(&pinned, 100));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyHtoD(data, host.data(), 1001));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyDtoH(host.data(), data + 4, 1000));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyDtoH(pinned, data, 101));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyDtoH(nullptr, data, 4));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyHtoD(0, host.data(), 4));
  EXPECT_FAILS(INVALID_VALUE, cuMemcpyHtoD(address(host.data()), host.data() + 1, 4));
  EXPECT_FAILS(INVALID_VALUE, cuMemsetD8(data, 0, 1001));
  EXPECT_FAILS(INVALID_VALUE, cuMemsetD32(data + 2, 0, 1));
  EXPECT_FAILS(INVALID_VALUE, cuMemsetD8(address(host.data()), 0, 4));
  EXPECT_OK(cuMemcpyHtoD(0, nullptr, 0));
  EXPECT_OK(cuMemsetD8(0, 0, 0));
  EXPECT_OK(cuMemcpyHtoD(address(pinned), host.data(), 4));
  EXPECT_OK(cuMemcpy(address(host.data()), address(host.data() + 1), 4));
  EXPECT_OK(cuMemFreeHost(pinned));
}

TEST_F(Memory, FillsWithEachWidth) {
  const CUdeviceptr data = ints(6);
  EXPECT_OK(cuMemsetD2D32Async(data, 12, 7, 2, 2, stream));
  EXPECT_OK(cuMemsetD16Async(data + 8, 0x0102, 2, stream));
  EXPECT_OK(cuMemsetD8Async(data + 20, 3, 3, stream));
  EXPECT_THAT(read(data, 6), ElementsAre(7, 7, 0x01020102, 7, 7, 0x030303));
}

TEST_F(Memory, ZeroesExactlyTheRangeOfALargeFill) {
  constexpr size_t count = 2 << 20;
  const CUdeviceptr data = ints(count);
  EXPECT_OK(cuMemsetD32Async(data, 5, count, stream));
  EXPECT_OK(cuMemsetD32Async(data + 4, 0, count - 2, stream));
  std::vector<int> expected(count);
  expected.front() = expected.back() = 5;
  EXPECT_TRUE(read(data, count) == expected);
}

TEST_F(Memory, CopiesABoxBetweenPitches) {
  std::vector<int> host(4 * 3 * 2);
  std::iota(host.begin(), host.end(), 0);
  const CUdeviceptr data = ints(8);
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_HOST;
  box.srcHost = host.data();
  box.srcPitch = 16;
  box.srcHeight = 3;
  box.srcXInBytes = 4;
  box.srcY = 1;
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  box.dstDevice = data;
  box.dstPitch = box.WidthInBytes = 8;
  box.dstHeight = box.Height = box.Depth = 2;
  EXPECT_OK(cuMemcpy3DAsync(&box, stream));
  EXPECT_THAT(read(data, 8), ElementsAre(5, 6, 9, 10, 17, 18, 21, 22));
  box.dstZ = 1;
  EXPECT_FAILS(INVALID_VALUE, cuMemcpy3D(&box));
  box.dstZ = 0;
  box.dstPitch = 4;
  EXPECT_FAILS(INVALID_VALUE, cuMemcpy3D(&box));
}

TEST_F(Memory, CopiesRowsOfAPitchedAllocation) {
  CUDA_MEMCPY2D rows{};
  std::vector<int> host(6);
  ASSERT_OK(cuMemAllocPitch(&rows.srcDevice, &rows.srcPitch, 12, 2, 4));
  EXPECT_EQ(rows.srcPitch, 512U);
  EXPECT_OK(cuMemsetD2D32(rows.srcDevice, rows.srcPitch, 9, 3, 2));
  rows.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  rows.dstMemoryType = CU_MEMORYTYPE_HOST;
  rows.dstHost = host.data();
  rows.dstPitch = 12;
  rows.WidthInBytes = 8;
  rows.Height = 2;
  EXPECT_OK(cuMemcpy2D(&rows));
  EXPECT_THAT(host, ElementsAre(9, 9, 0, 9, 9, 0));
  EXPECT_OK(cuMemFree(rows.srcDevice));
}

TEST_F(Memory, KernelsReachPinnedRegisteredAndManagedMemory) {
  std::vector<int> own(2048);
  void* pinned = nullptr;
  CUdeviceptr managed = 0;
  CUdeviceptr registered = 0;
  ASSERT_OK(cuMemHostAlloc(&pinned, 4, CU_MEMHOSTALLOC_DEVICEMAP));
  ASSERT_OK(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  ASSERT_OK(cuMemHostRegister(own.data(), 8192, 0));
  ASSERT_OK(cuMemHostGetDevicePointer(&registered, own.data(), 0));
  *static_cast<int*>(pinned) = *reinterpret_cast<int*>(managed) = own[0] = 1;
  for (const CUdeviceptr data : {address(pinned), managed, registered}) {
    EXPECT_OK(launch("add", stream, data, 2));
  }
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_THAT((std::vector{*static_cast<int*>(pinned), *reinterpret_cast<int*>(managed), own[0]}),
              Each(3));
  EXPECT_FAILS(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(own.data() + 8, 64, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostRegister(pinned, 4, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostRegister(nullptr, 4, 0));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostUnregister(own.data() + 8));
  EXPECT_OK(cuMemHostUnregister(own.data()));
  EXPECT_FAILS(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(own.data()));
  EXPECT_FAILS(INVALID_VALUE, cuMemHostGetDevicePointer(&registered, own.data(), 0));
  EXPECT_FAILS(INVALID_VALUE, cuStreamAttachMemAsync(stream, ints(1), 0, CU_MEM_ATTACH_SINGLE));
  EXPECT_OK(cuStreamAttachMemAsync(stream, managed, 0, CU_MEM_ATTACH_SINGLE));
  EXPECT_FAILS(NOT_SUPPORTED, cuMemFreeAsync(managed, stream));
  EXPECT_OK(cuMemFreeHost(pinned));
  EXPECT_OK(cuMemFree(managed));
}

TEST_F(Memory, PointersKnowTheirAllocation) {
  const CUdeviceptr data = ints(100);
  CUdeviceptr base = 0;
  size_t size = 0;
  EXPECT_EQ(pointer_attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, data + 8), context);
  EXPECT_EQ(pointer_attribute<int>(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data), CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(pointer_attribute<CUdeviceptr>(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, data + 8), data);
  EXPECT_EQ(pointer_attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, data), 400U);
  EXPECT_EQ(pointer_attribute<int>(CU_POINTER_ATTRIBUTE_IS_MANAGED, data), 0);
  EXPECT_FAILS(INVALID_VALUE,
               cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, data));
  EXPECT_OK(cuMemGetAddressRange(&base, &size, data + 399));
  EXPECT_EQ(base, data);
  EXPECT_EQ(size, 400U);
  EXPECT_FAILS(NOT_FOUND, cuMemGetAddressRange(&base, &size, address(&size)));
}

TEST_F(Memory, OrdinaryPointersHaveEmptyAttributes) {
  int type = -1;
  int ordinal = 0;
  CUdeviceptr host = 1;
  CUdeviceptr device = 1;
  EXPECT_FAILS(INVALID_VALUE,
               cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address(&type)));
  CUpointer_attribute keys[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void* values[] = {&type, &ordinal, &host, &device};
  EXPECT_OK(cuPointerGetAttributes(4, keys, values, address(&type)));
  EXPECT_EQ(type, 0);
  EXPECT_EQ(ordinal, CU_DEVICE_INVALID);
  EXPECT_EQ(host, address(&type));
  EXPECT_EQ(device, 0U);
}

}  // namespace
