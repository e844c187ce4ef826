#include "kernels.hpp"

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int counter = 100;
__managed__ int managed = 40;
static __device__ int unit_number = 1;

__global__ void add_to(int* data, int amount) {
  data[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void sum(int* out) { *out = table[0] + table[1] + table[2] + table[3] + counter; }

__global__ void bump() { ++managed; }

__global__ void count_threads(int* out, int /*unused*/) { atomicAdd(out, 1); }

static __global__ void store_unit_number(int* out) { *out = unit_number; }

namespace kernels {

const void* const add_kernel = reinterpret_cast<const void*>(add_to);
const void* const table_symbol = &table;
const void* const counter_symbol = &counter;

void add(int* data, int amount, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  add_to<<<grid, block, shared_bytes, stream>>>(data, amount);
}

void sum_variables(int* out) { sum<<<1, 1>>>(out); }

int* bump_managed() {
  bump<<<1, 1>>>();
  return &managed;
}

void launch_within_launch(int* out) { count_threads<<<1, 5>>>(out, (add(out, 3, 1, 1), 0)); }

void store_first_unit(int* out) { store_unit_number<<<1, 1>>>(out); }

}  // namespace kernels
