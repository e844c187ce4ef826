#include "kernels.hpp"

static __device__ int unit_number = 2;

static __global__ void store_unit_number(int* out) { *out = unit_number; }

namespace {

__device__ int hidden;

__global__ void store_hidden(int* out) { *out = hidden; }

}  // namespace

namespace kernels {

void store_second_unit(int* out) { store_unit_number<<<1, 1>>>(out); }

void store_anonymous(int* out) {
  const int value = 7;
  cudaMemcpyToSymbol(hidden, &value, sizeof value);
  store_hidden<<<1, 1>>>(out);
}

unsigned long long per_thread_unit_stream_id() {
  unsigned long long id = 0;
  cudaStreamGetId(nullptr, &id);
  return id;
}

}  // namespace kernels
