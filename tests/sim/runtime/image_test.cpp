#include <unistd.h>

#include <numeric>

#include "fixture.hpp"
#include "images.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

/// An array of 5 by 3 ints, which count up from 0.
class Arrays : public Runtime {
 protected:
  void SetUp() override {
    Runtime::SetUp();
    std::iota(numbers.begin(), numbers.end(), 0);
    ASSERT_OK(cudaMallocArray(&array, &ints, 5, 3, cudaArraySurfaceLoadStore));
    ASSERT_OK(cudaMemcpy2DToArray(array, 0, 0, numbers.data(), 20, 20, 3, cudaMemcpyHostToDevice));
  }
  void TearDown() override {
    EXPECT_OK(cudaFreeArray(array));
    Runtime::TearDown();
  }

  static cudaResourceDesc resource_of(cudaArray_t viewed) {
    cudaResourceDesc resource{};
    resource.res.array.array = viewed;
    return resource;
  }
  std::vector<int> row(size_t y) {
    std::vector<int> values(5);
    EXPECT_OK(cudaMemcpy2DFromArray(values.data(), 20, array, 0, y, 20, 1, cudaMemcpyDefault));
    return values;
  }

  const cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
  std::vector<int> numbers = std::vector<int>(15);
  cudaArray_t array = nullptr;
};

TEST_F(Arrays, TellTheirShape) {
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
  EXPECT_OK(cudaArrayGetInfo(&channels, &extent, &flags, array));
  EXPECT_THAT((std::vector<size_t>{extent.width, extent.height, extent.depth, flags}),
              ElementsAre(5, 3, 0, cudaArraySurfaceLoadStore));
  EXPECT_THAT((std::vector<int>{channels.x, channels.y, channels.f}),
              ElementsAre(32, 0, cudaChannelFormatKindSigned));
  cudaArray_t other = nullptr;
  for (const cudaChannelFormatDesc& bad : {cudaChannelFormatDesc{8, 8, 8, 0, ints.f},
                                           {8, 16, 0, 0, ints.f},
                                           {8, 0, 0, 0, cudaChannelFormatKindFloat}}) {
    EXPECT_FAILS(InvalidChannelDescriptor, cudaMallocArray(&other, &bad, 4, 4));
  }
  EXPECT_FAILS(InvalidValue, cudaMallocArray(&other, &ints, 4, 1 << 17));
  EXPECT_OK(cudaFreeArray(nullptr));
}

TEST_F(Arrays, ARunOfBytesWrapsIntoTheNextRows) {
  EXPECT_OK(cudaMemcpyToArray(array, 12, 0, numbers.data(), 32, cudaMemcpyHostToDevice));
  EXPECT_THAT(row(0), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(row(1), ElementsAre(2, 3, 4, 5, 6));
  EXPECT_THAT(row(2), ElementsAre(7, 11, 12, 13, 14));
  EXPECT_OK(cudaMemcpyFromArray(data, array, 16, 1, 12, cudaMemcpyDeviceToDevice));
  EXPECT_THAT(read(data, 4), ElementsAre(6, 7, 11, 0));
  EXPECT_FAILS(InvalidValue, cudaMemcpyToArray(array, 4, 0, data, 60, cudaMemcpyDeviceToDevice));
  EXPECT_FAILS(InvalidMemcpyDirection,
               cudaMemcpy2DToArray(array, 0, 0, data, 20, 20, 1, cudaMemcpyDeviceToHost));
}

TEST_F(Arrays, ABoxCountsTexels) {
  cudaMemcpy3DParms box{};
  box.srcArray = array;
  box.srcPos = {1, 1, 0};
  box.dstPtr = {data, 12, 3, 2};
  box.extent = {2, 2, 1};
  box.kind = cudaMemcpyDeviceToDevice;
  EXPECT_OK(cudaMemcpy3D(&box));
  EXPECT_THAT(read(data, 6), ElementsAre(6, 7, 0, 11, 12, 0));
  box.extent.width = 5;
  box.dstPtr.pitch = 20;
  EXPECT_FAILS(InvalidValue, cudaMemcpy3D(&box));
}

TEST_F(Arrays, CompressedOnesAreCopiedByBlocks) {
  const auto channels = cudaCreateChannelDesc<cudaChannelFormatKindUnsignedBlockCompressed1>();
  cudaArray_t blocks = nullptr;
  ASSERT_OK(cudaMallocArray(&blocks, &channels, 8, 8));
  EXPECT_OK(cudaMemcpy2DToArray(blocks, 0, 0, numbers.data(), 16, 16, 2, cudaMemcpyHostToDevice));
  cudaMemcpy3DParms box{};
  box.srcArray = blocks;
  box.srcPos = {4, 0, 0};
  box.dstPtr = {data, 8, 1, 2};
  box.extent = {4, 8, 1};
  box.kind = cudaMemcpyDeviceToDevice;
  EXPECT_OK(cudaMemcpy3D(&box));
  EXPECT_THAT(read(data, 5), ElementsAre(2, 3, 6, 7, 0));
  EXPECT_OK(cudaFreeArray(blocks));
}

TEST_F(Arrays, AKernelWritesThemThroughASurface) {
  const cudaResourceDesc resource = resource_of(array);
  cudaSurfaceObject_t surface = 0;
  ASSERT_OK(cudaCreateSurfaceObject(&surface, &resource));
  number_row(surface, 1, 4, stream);
  EXPECT_THAT(row(1), ElementsAre(100, 101, 102, 103, 9));
  EXPECT_OK(cudaDestroySurfaceObject(surface));
}

TEST_F(Arrays, AStoreOutsideASurfaceIsAFault) {
  in_new_process([&] {
    const cudaResourceDesc resource = resource_of(array);
    cudaSurfaceObject_t surface = 0;
    ASSERT_OK(cudaCreateSurfaceObject(&surface, &resource));
    number_row(surface, 1, 6, stream);
    EXPECT_FAILS(IllegalAddress, cudaDeviceSynchronize());
  });
}

TEST_F(Arrays, IntegersAreNeitherFilteredNorAllNormalized) {
  const cudaResourceDesc resource = resource_of(array);
  cudaTextureObject_t texture = 0;
  cudaTextureDesc how{};
  how.filterMode = cudaFilterModeLinear;
  EXPECT_FAILS(InvalidFilterSetting, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  how.filterMode = cudaFilterModePoint;
  how.readMode = cudaReadModeNormalizedFloat;
  EXPECT_FAILS(InvalidNormSetting, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
}

TEST_F(Runtime, ALevelOfAMipmapIsAnArrayToSample) {
  const auto bytes = cudaCreateChannelDesc<unsigned char>();
  cudaMipmappedArray_t mipmap = nullptr;
  cudaResourceDesc resource{};
  ASSERT_OK(cudaMallocMipmappedArray(&mipmap, &bytes, {4, 2, 0}, 2));
  EXPECT_FAILS(InvalidValue, cudaGetMipmappedArrayLevel(&resource.res.array.array, mipmap, 2));
  ASSERT_OK(cudaGetMipmappedArrayLevel(&resource.res.array.array, mipmap, 1));
  const unsigned char texels[] = {0, 255};
  EXPECT_OK(
      cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 2, 2, 1, cudaMemcpyDefault));
  cudaTextureDesc how{};
  how.filterMode = cudaFilterModeLinear;
  how.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture = 0;
  ASSERT_OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  sample_row(texture, -0.25F, 0.5F, reinterpret_cast<float*>(data), 3, stream);
  std::vector<float> found(3);
  EXPECT_OK(cudaMemcpy(found.data(), data, 12, cudaMemcpyDeviceToHost));
  EXPECT_THAT(found, ElementsAre(0, 16384 / 65535.F, 1));
  EXPECT_OK(cudaGetTextureObjectTextureDesc(&(how = {}), texture));
  EXPECT_EQ(how.readMode, cudaReadModeNormalizedFloat);
  EXPECT_EQ(how.filterMode, cudaFilterModeLinear);
  EXPECT_OK(cudaDestroyTextureObject(texture));
  EXPECT_OK(cudaFreeMipmappedArray(mipmap));
}

TEST_F(Runtime, AQueuedKernelKeepsItsTexture) {
  const int numbers[] = {7, 8, 9};
  EXPECT_OK(cudaMemcpy(data, numbers, sizeof numbers, cudaMemcpyHostToDevice));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<int>(), 8};
  const cudaTextureDesc how{};
  cudaTextureObject_t texture = 0;
  ASSERT_OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  EXPECT_OK(cudaGetTextureObjectResourceDesc(&(resource = {}), texture));
  EXPECT_EQ(resource.res.linear.devPtr, data);
  EXPECT_EQ(resource.res.linear.desc.x, 32);
  EXPECT_OK(cudaLaunchHostFunc(stream, [](void*) { usleep(20'000); }, nullptr));
  fetch_row(texture, data + 8, 3, stream);
  EXPECT_OK(cudaDestroyTextureObject(texture));
  EXPECT_THAT(read(data + 8, 3), ElementsAre(7, 8, 0));
}

TEST_F(Runtime, AGraphLoopsWhileItsKernelSaysSo) {
  cudaGraph_t graph = nullptr;
  ASSERT_OK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  ASSERT_OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                             cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
  ASSERT_OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  ASSERT_OK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal));
  count_up_to(loop.conditional.handle, data, 40, stream);
  ASSERT_OK(cudaStreamEndCapture(stream, nullptr));
  cudaGraphExec_t exec = nullptr;
  ASSERT_OK(cudaGraphInstantiate(&exec, graph, 0));
  EXPECT_OK(cudaGraphLaunch(exec, stream));
  EXPECT_THAT(read(data, 1), ElementsAre(40));
  EXPECT_OK(cudaGraphExecDestroy(exec));
  EXPECT_OK(cudaGraphDestroy(graph));
}

}  // namespace
