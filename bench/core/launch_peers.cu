// The host's time for <<<>>>, against cuLaunchKernel on the same kernel.
//   nvcc -O2 -arch=native bench/core/launch_peers.cu -lcuda -o peers && ./peers

#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

template <class Launch>
double microseconds_each(Launch launch) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 200; ++i) launch();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  cudaDeviceSynchronize();
  return time.count() / 200;
}

int main() {
  float a = 2;
  int n = 256;
  float* data = nullptr;
  cudaStream_t stream = nullptr;
  CUfunction function = nullptr;
  cudaMalloc(&data, sizeof(float) * n);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(saxpy));
  void* arguments[]{&a, &data, &data, &n};

  std::vector<double> ratios;
  for (int round = 0; round < 301; ++round) {
    const double raw = microseconds_each(
        [&] { cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, stream, arguments, nullptr); });
    ratios.push_back(microseconds_each([&] { saxpy<<<1, 256, 0, stream>>>(a, data, data, n); }) /
                     raw);
  }
  std::sort(ratios.begin(), ratios.end());
  std::printf("<<<>>>: %.3fx cuLaunchKernel\n", ratios[ratios.size() / 2]);
  return cudaGetLastError();
}
