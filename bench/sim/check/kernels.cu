#include <cuda/barrier>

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

/// Counts in shared memory, and then adds to the totals of all blocks.
extern "C" __global__ void histogram(const float* x, float* bins, int n) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256)
    atomicAdd(&counts[(i * 7 + static_cast<int>(x[i])) % 256], 1);
  __syncthreads();
  atomicAdd(bins + threadIdx.x, static_cast<float>(counts[threadIdx.x]));
}

template <class Sync>
__device__ void pass_round(float* out, const Sync& sync) {
  __shared__ int ring[1024];
  int value = threadIdx.x;
  for (int step = 0; step < 2000; ++step) {
    ring[threadIdx.x] = value;
    sync();
    value = ring[(threadIdx.x + 1) % blockDim.x];
    sync();
  }
  out[threadIdx.x] = value;
}

extern "C" __global__ void rotate(float* out) {
  pass_round(out, [] { __syncthreads(); });
}

extern "C" __global__ void rotate_split(float* out) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  pass_round(out, [] { barrier.arrive_and_wait(); });
}
