// The kernels that host_cases.cpp launches. Most are right in themselves.

extern "C" __global__ void produce(int* data) { data[threadIdx.x] = threadIdx.x; }

extern "C" __global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x];  // finds launch_after_free launch_after_async_free dependent_never_waits
}

extern "C" __global__ void count(int* total) { atomicAdd(total, 1); }

extern "C" __global__ void make_node(int** node, bool frees) {
  *node = static_cast<int*>(malloc(64));
  if (frees) free(*node);
}

template <bool is_early>
__global__ void primary(int* data) {
#if __CUDA_ARCH__ >= 900
  if (is_early) asm volatile("griddepcontrol.launch_dependents;");
#endif
  data[threadIdx.x] = 1;  // finds dependent_reads_before_its_wait dependent_waits_in_one_warp
}

__device__ void wait_for_primary() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

extern "C" __global__ void wait_first(const int* data, int* out) {
  out[threadIdx.x] = 0;
  wait_for_primary();
  out[threadIdx.x] += data[threadIdx.x];
}

extern "C" __global__ void wait_after_reading(const int* data, int* out) {
  const int value = data[threadIdx.x];  // finds dependent_reads_before_its_wait dependent_let_go_early
  wait_for_primary();
  out[threadIdx.x] = value;
}

template <bool bug>
__global__ void wait_in_one_warp(const int* data, int* out) {
  if (threadIdx.x == 0) wait_for_primary();
  if (!bug) __syncthreads();
  out[threadIdx.x] = data[threadIdx.x];  // finds dependent_waits_in_one_warp
}

extern "C" __global__ void sample(cudaTextureObject_t image, int* out) {
  const int x = threadIdx.x;
  out[x] = tex1D<int>(image, x);  // finds array_half_filled array_freed array_in_use
}

extern "C" __global__ void paint(cudaSurfaceObject_t image, size_t share) {
  surf1Dwrite<int>(threadIdx.x, image, threadIdx.x / share * 4);  // finds texel_painted_twice
}

extern "C" __global__ void stop(cudaGraphConditionalHandle loop) {
  cudaGraphSetConditional(loop, 0);
}
