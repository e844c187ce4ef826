// Like many programs, this one does not check its launches.

#include <cstdio>

#ifdef WITH_OFFSET
__device__ int offset();
#else
#define FACTOR 2
__device__ int offset() { return 0; }
#endif

__constant__ int factor;

static __global__ void scale(int* data) {
  data[threadIdx.x] = data[threadIdx.x] * factor + offset();
}

int main() {
  int values[2] = {1, 3};
  const int chosen = FACTOR;
  int* data = nullptr;
  if (cudaMalloc(&data, sizeof values) != cudaSuccess) return 3;
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(factor, &chosen, sizeof chosen);
  scale<<<1, 2>>>(data);
  scale<<<1, 1>>>(data);
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  cudaFree(data);
  std::printf("values: %d %d\n", values[0], values[1]);
}
