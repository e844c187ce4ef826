// The kernels that host_cases.cpp launches. They are right in themselves.

extern "C" __global__ void produce(int* data) { data[threadIdx.x] = threadIdx.x; }

extern "C" __global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = data[threadIdx.x];  // finds launch_after_free launch_after_async_free
}

extern "C" __global__ void count(int* total) { atomicAdd(total, 1); }

extern "C" __global__ void make_node(int** node, bool frees) {
  *node = static_cast<int*>(malloc(64));
  if (frees) free(*node);
}
