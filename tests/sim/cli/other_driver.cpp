#include <cuda.h>

#include <cstdio>

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice /*device*/) {
  std::snprintf(name, static_cast<std::size_t>(capacity), "other");
  return CUDA_SUCCESS;
}
