// CUB, cuRAND and libdevice, on the targets that the differential test does not record.

#include <curand_kernel.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "check.cuh"

KERNEL(cub_reduce_and_scan) {
  __shared__ cub::BlockReduce<double, threads>::TempStorage reduce;
  __shared__ cub::BlockScan<int, threads>::TempStorage scan;
  __shared__ cub::WarpReduce<int, 16>::TempStorage halves[threads / 16];
  const double total = cub::BlockReduce<double, threads>(reduce).Sum(t);
  assert(t != 0 || total == sum_below(threads));
  int prefix;
  cub::BlockScan<int, threads>(scan).ExclusiveSum(t, prefix);
  assert(prefix == sum_below(t));
  const int part = cub::WarpReduce<int, 16>(halves[t / 16]).Sum(t);
  assert(t % 16 != 0 || part == 16 * t + sum_below(16));
}

KERNEL(cub_sort) {
  using Load = cub::BlockLoad<int, threads, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, threads, 4>;
  __shared__ Load::TempStorage load;
  __shared__ Sort::TempStorage sort;
  int* const own = scratch + blockIdx.x * 512;
  for (int i = t; i < 512; i += threads) own[i] = i * 77 % 512 - 256;
  __syncthreads();
  int keys[4];
  Load(load).Load(own, keys);
  Sort(sort).Sort(keys);
  for (int i = 0; i < 4; ++i) assert(keys[i] == 4 * t + i - 256);
}

KERNEL(curand_philox) {
  curandStatePhilox4_32_10_t state;
  curand_init(0, 0, 0, &state);
  // The known answer of Philox4x32-10 for a zero key and counter.
  const uint4 words = curand4(&state);
  assert(words.x == 0x6627e8d5 && words.y == 0xe169c58d && words.w == 0x9b00dbd8);
  assert(fabsf(curand_normal(&state)) < 6);
}

KERNEL(libdevice) {
  const double x = 0.37 * t + 1e6 * (t % 2) + 0.1;
  assert(fabs(sin(x) * sin(x) + cos(x) * cos(x) - 1) < 1e-15);
  assert(fabs(exp(log(x)) / x - 1) < 1e-14 && fabs(pow(cbrt(x), 3) / x - 1) < 1e-14);
  assert(fabsf(erff(erfinvf(t / 200.0f)) - t / 200.0f) < 1e-6f);
}
