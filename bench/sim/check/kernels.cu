#include "../exec/kernels.cu"

/// Neighbours' rows overlap, so the shadow needs a cell for each word.
extern "C" __global__ void stencil(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  if (i + 1 < n) y[i] = x[i - 1] + x[i] + x[i + 1];
}

/// A tree in shared memory, then a fence and a counter for the last block to finish by.
extern "C" __global__ void reduce(const float* x, float* sums, unsigned* count) {
  __shared__ float tile[256];
  tile[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
  for (int step = 128; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) tile[threadIdx.x] += tile[threadIdx.x + step];
  }
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = tile[0];
  __threadfence();
  if (atomicInc(count, gridDim.x - 1) != gridDim.x - 1) return;
  for (unsigned block = 1; block < gridDim.x; ++block) sums[0] += sums[block];
}
