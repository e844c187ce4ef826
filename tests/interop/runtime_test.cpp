#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cujit/graph.hpp>

#include "support/gpu_test.hpp"

namespace cujit::test {
namespace {

using Runtime = GpuTest;

TEST_F(Runtime, ItsStreamAndMemoryServeCujit) {
  cudaStream_t raw_stream = nullptr;
  int* raw_memory = nullptr;
  ASSERT_EQ(cudaStreamCreate(&raw_stream), cudaSuccess);
  ASSERT_EQ(cudaMallocAsync(&raw_memory, 4 * sizeof(int), raw_stream), cudaSuccess);
  ASSERT_EQ(cudaMemsetAsync(raw_memory, 0, 4 * sizeof(int), raw_stream), cudaSuccess);
  cudaError_t freed = cudaErrorUnknown;
  {
    const Stream borrowed = Stream::borrow(raw_stream);
    EXPECT_EQ(borrowed.context(), context);
    const auto values = adopt(raw_memory, 4, [&](int* data) { freed = cudaFree(data); });
    borrowed.launch(kernel("add"), cover(4), values, 7, 4);
    EXPECT_EQ(borrowed.download(values), std::vector(4, 7));
  }
  EXPECT_EQ(freed, cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(raw_stream), cudaSuccess);
}

TEST_F(Runtime, TheDevicesDefaultPoolIsLeftAsItWas) {
  stream.alloc<char>(1 << 20);
  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = 1;
  ASSERT_EQ(cudaDeviceGetMemPool(&pool, 0), cudaSuccess);
  ASSERT_EQ(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold),
            cudaSuccess);
  EXPECT_NE(pool, MemoryPool::of(device).native());
  EXPECT_EQ(threshold, 0U);
}

TEST_F(Runtime, CublasWorksOnCujitsStreamAndMemoryAndInItsGraphs) {
  cublasHandle_t blas = nullptr;
  ASSERT_EQ(cublasCreate(&blas), CUBLAS_STATUS_SUCCESS);
  ASSERT_EQ(cublasSetStream(blas, stream.native()), CUBLAS_STATUS_SUCCESS);
  const Kernel saxpy = kernel("saxpy<float>");
  const auto x = stream.upload(std::vector{1.0f, 2.0f});
  const auto y = stream.upload(std::vector{0.0f, 0.0f});
  const auto step = [&] {
    const float ten = 10;
    EXPECT_EQ(cublasSaxpy(blas, 2, &ten, x.data(), 1, y.data(), 1), CUBLAS_STATUS_SUCCESS);
    stream.launch(saxpy, cover(2), 1.0f, x, y, 2);
  };
  step();
  stream.launch(Graph::capture(stream, step));
  EXPECT_EQ(stream.download(y), (std::vector{22.0f, 44.0f}));
  EXPECT_EQ(cublasDestroy(blas), CUBLAS_STATUS_SUCCESS);
}

}  // namespace
}  // namespace cujit::test
