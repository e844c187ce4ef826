#include <numeric>

#include "fixture.hpp"

namespace {

using Memory = Runtime;

cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

TEST_F(Memory, MayBeEmpty) {
  void* pointer = data;
  EXPECT_OK(cudaMalloc(&pointer, 0));
  EXPECT_EQ(pointer, nullptr);
  EXPECT_OK(cudaMallocHost(&pointer, 0));
  EXPECT_OK(cudaMallocManaged(&pointer, 0));
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_OK(cudaFreeHost(nullptr));
  EXPECT_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset(nullptr, 0, 0));
}

TEST_F(Memory, ThatRunsOutLeavesTheDeviceUsable) {
  void* pointer = data;
  EXPECT_FAILS(MemoryAllocation, cudaMalloc(&pointer, size_t{1} << 44));
  EXPECT_EQ(pointer, nullptr);
  EXPECT_OK(cudaMemset(data, 0, 4));
  EXPECT_FAILS(InvalidValue, cudaMalloc(nullptr, 4));
}

TEST_F(Memory, IsFreedOnceAndByItsStart) {
  char* pointer = nullptr;
  ASSERT_OK(cudaMalloc(&pointer, 1024));
  EXPECT_FAILS(InvalidValue, cudaFree(pointer + 512));
  EXPECT_FAILS(InvalidValue, cudaFreeHost(pointer));
  EXPECT_OK(cudaFree(pointer));
  EXPECT_FAILS(InvalidValue, cudaFree(pointer));
}

TEST_F(Memory, KnowsItsKind) {
  int* pinned = nullptr;
  int* managed = nullptr;
  std::vector<int> plain(4096);
  ASSERT_OK(cudaMallocHost(&pinned, 4));
  ASSERT_OK(cudaMallocManaged(&managed, 4));
  EXPECT_EQ(attributes_of(data + 1).type, cudaMemoryTypeDevice);
  EXPECT_EQ(attributes_of(data + 1).devicePointer, data + 1);
  EXPECT_EQ(attributes_of(data).hostPointer, nullptr);
  EXPECT_EQ(attributes_of(pinned).type, cudaMemoryTypeHost);
  EXPECT_EQ(attributes_of(managed).type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes_of(managed).hostPointer, managed);
  EXPECT_EQ(attributes_of(plain.data()).type, cudaMemoryTypeUnregistered);
  EXPECT_EQ(attributes_of(plain.data()).device, cudaInvalidDeviceId);
  ASSERT_OK(cudaHostRegister(plain.data(), 4096, 0));
  EXPECT_EQ(attributes_of(plain.data()).type, cudaMemoryTypeHost);
  EXPECT_FAILS(HostMemoryAlreadyRegistered, cudaHostRegister(plain.data(), 4096, 0));
  EXPECT_OK(cudaHostUnregister(plain.data()));
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_OK(cudaFree(managed));
}

TEST_F(Memory, OnTheHostIsReachedByKernels) {
  int* pinned = nullptr;
  int* mapped = nullptr;
  int* managed = nullptr;
  ASSERT_OK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
  ASSERT_OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  ASSERT_OK(cudaMallocManaged(&managed, 4));
  *pinned = *managed = 1;
  EXPECT_OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, nullptr));
  kernels::add(mapped, 2, 1, 1);
  kernels::add(managed, 3, 1, 1);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*pinned, 3);
  EXPECT_EQ(*managed, 4);
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_OK(cudaFree(managed));
}

TEST_F(Memory, IsCopiedEveryWay) {
  const int in[2] = {1, 2};
  int out[2] = {};
  EXPECT_OK(cudaMemcpy(data, in, 8, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemcpy(data + 2, data, 8, cudaMemcpyDeviceToDevice));
  EXPECT_OK(cudaMemcpyAsync(data + 4, data + 1, 8, cudaMemcpyDefault, stream));
  EXPECT_OK(cudaMemcpyPeer(data + 6, 0, data, 0, 4));
  EXPECT_THAT(read(data, 7), ElementsAre(1, 2, 1, 2, 2, 1, 1));
  EXPECT_OK(cudaMemcpy(out, in, 8, cudaMemcpyHostToHost));
  EXPECT_THAT(out, ElementsAre(1, 2));
}

TEST_F(Memory, IsNotCopiedOutOfBoundsOrTheWrongWay) {
  std::vector<char> host(1 << 23);
  EXPECT_FAILS(InvalidValue, cudaMemcpy(data, host.data(), host.size(), cudaMemcpyHostToDevice));
  EXPECT_FAILS(InvalidValue, cudaMemcpy(nullptr, host.data(), 4, cudaMemcpyHostToDevice));
  EXPECT_FAILS(InvalidValue, cudaMemcpy(host.data(), data, 4, cudaMemcpyHostToDevice));
  EXPECT_FAILS(InvalidValue, cudaMemcpy(data, host.data(), 4, cudaMemcpyDeviceToHost));
  EXPECT_FAILS(InvalidValue, cudaMemset(data, 0, host.size()));
  EXPECT_FAILS(InvalidMemcpyDirection,
               cudaMemcpy(data, data + 1, 4, static_cast<cudaMemcpyKind>(7)));
  EXPECT_FAILS(InvalidPitchValue,
               cudaMemcpy2D(data, 4, host.data(), 8, 8, 2, cudaMemcpyHostToDevice));
  EXPECT_FAILS(InvalidDevice, cudaMemcpyPeer(data, 99, data + 1, 0, 4));
}

TEST_F(Memory, IsCopiedAndSetByRows) {
  const int in[4] = {1, 2, 3, 4};
  EXPECT_OK(cudaMemcpy2D(data, 12, in, 8, 8, 2, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset2DAsync(data + 2, 12, 0x1FF, 4, 2, stream));
  EXPECT_THAT(read(data, 7), ElementsAre(1, 2, -1, 3, 4, -1, 0));
}

TEST_F(Memory, IsCopiedAndSetByBoxes) {
  cudaPitchedPtr box{};
  ASSERT_OK(cudaMalloc3D(&box, {8, 2, 2}));
  EXPECT_EQ(box.pitch, 512);
  std::vector<int> host(8);
  std::iota(host.begin(), host.end(), 0);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {host.data(), 8, 8, 2};
  copy.dstPtr = box;
  copy.extent = {8, 2, 2};
  copy.kind = cudaMemcpyDefault;
  EXPECT_OK(cudaMemcpy3D(&copy));
  EXPECT_OK(cudaMemset3D(box, 0xFF, {4, 1, 2}));
  std::swap(copy.srcPtr, copy.dstPtr);
  EXPECT_OK(cudaMemcpy3D(&copy));
  EXPECT_THAT(host, ElementsAre(-1, 1, 2, 3, -1, 5, 6, 7));
  EXPECT_OK(cudaFree(box.ptr));
}

TEST_F(Memory, ComesFromPoolsInStreamOrder) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool = nullptr;
  void* pointer = nullptr;
  std::uint64_t used = 0;
  ASSERT_OK(cudaMemPoolCreate(&pool, &properties));
  ASSERT_OK(cudaMallocFromPoolAsync(&pointer, 1024, pool, stream));
  EXPECT_OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT_EQ(used, 1024);
  EXPECT_OK(cudaFreeAsync(pointer, stream));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_OK(cudaMemPoolDestroy(pool));
}

}  // namespace
