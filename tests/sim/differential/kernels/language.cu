#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/barrier>

#include "case.cuh"

namespace cg = cooperative_groups;

__device__ __noinline__ unsigned fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CASE(recursion, 1, 1) { io.put(fibonacci(io.get<unsigned>(0) % 9)); }

__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned reversed(unsigned x) { return __brev(x); }
__device__ unsigned (*functions[])(unsigned) = {twice, reversed};

CASE(function_pointers, 1, 1) {
  const auto x = io.get<unsigned>(0);
  io.put(functions[x % 2](x));
}

struct Shape {
  __device__ virtual unsigned area(unsigned side) const { return side * side; }
};
struct Triangle : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side / 2; }
};
__device__ __noinline__ unsigned area_of(const Shape& shape, unsigned side) {
  return shape.area(side);
}

CASE(virtual_calls, 1, 1) {
  const auto x = io.get<unsigned>(0);
  io.put(x % 3 == 0 ? area_of(Shape{}, x) : area_of(Triangle{}, x));
}

CASE(jump_table, 1, 1) {
  auto x = io.get<unsigned>(0);
  for (unsigned steps = x % 13; steps > 0; --steps) {
    switch (x % 7) {
      case 0: x = x * 3 + 1; break;
      case 1: x ^= x >> 5; break;
      case 2: x = __popc(x) + steps; break;
      case 3: x -= 77; [[fallthrough]];
      case 4: x = ~x; break;
      case 5: return io.put(x);
      default: x /= 3;
    }
  }
  io.put(x);
}

CASE(local_array, 1, 1) {
  auto x = io.get<unsigned>(0);
  short counts[37] = {};
  for (int i = 0; i < 50; ++i) counts[(x = x * 1664525 + 1013904223) % 37] -= i;
  io.put(unsigned(counts[x % 37] * counts[x % 31]));
}

__constant__ short primes[] = {2, -3, 5, -7, 11};
__device__ double weights[] = {0.5, 1.25, 300.0};
__device__ const char* greeting = "differential";

CASE(globals, 1, 1) {
  const auto x = io.get<unsigned>(0);
  io.put(unsigned(primes[x % 5] * int(weights[x % 3] * greeting[x % 12])));
}

CASE(heap, 1, 1) {
  auto* words = static_cast<volatile unsigned*>(malloc(8 * sizeof(unsigned)));
  for (unsigned i = 0; i < 8; ++i) words[i] = io.get<unsigned>(0) >> i;
  io.put(words[threadIdx.x % 8]);
  free(const_cast<unsigned*>(words));
}

CASE(grid_sync, 1, 1) {
  const auto grid = cg::this_grid();
  auto x = io.get<unsigned>(0);
  for (int round = 0; round < 3; ++round) {
    io.scratch[grid.thread_rank()] = x;
    grid.sync();
    x += io.scratch[(grid.thread_rank() + 131) % grid.size()];
    grid.sync();
  }
  io.put(x);
}

CASE(async_barrier, 1, 1) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ Word staged[128];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(&staged[threadIdx.x], io.in, cuda::aligned_size_t<8>{8}, barrier);
  barrier.arrive_and_wait();
  io.put(unsigned(staged[127 - threadIdx.x]));
}

CASE(tiles, 3, 1) {
  const auto x = io.get<unsigned>(0);
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto eight = cg::tiled_partition<8>(warp);
  const unsigned sum = cg::reduce(eight, x, cg::plus<unsigned>{});
  const unsigned prefix = cg::inclusive_scan(warp, x);
  io.put(sum, prefix, eight.shfl_xor(x, 5));
}

CASE(labeled_groups, 2, 1) {
  const auto x = io.get<unsigned>(0);
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto alike = cg::labeled_partition(warp, x % 3);
  io.put(cg::reduce(alike, x, cg::greater<unsigned>{}), unsigned(alike.thread_rank()));
}

// The lock is taken and freed in one iteration: an H100 hangs in a bare loop over an exchange.
CASE(retry_lock, 1, 1) {
  __shared__ unsigned locked;
  volatile __shared__ unsigned total;
  if (threadIdx.x == 0) total = locked = 0;
  __syncthreads();
  for (bool done = false; !done;) {
    done = atomicCAS(&locked, 0, 1) == 0;
    if (done) {
      total = total + io.get<unsigned>(0);
      __threadfence_block();
      atomicExch(&locked, 0);
    }
  }
  __syncthreads();
  io.put(unsigned{total});
}
