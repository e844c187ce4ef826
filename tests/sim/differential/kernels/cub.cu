#include <cub/block/block_histogram.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "case.cuh"

constexpr int block = 128;

template <class Algorithm, class Apply>
__device__ void on_four_items(Io io, Apply apply) {
  __shared__ typename Algorithm::TempStorage storage;
  unsigned items[4];
  for (int i = 0; i < 4; ++i) items[i] = io.get<unsigned>(i);
  apply(Algorithm{storage}, items);
  io.put(items[0], items[1], items[2], items[3]);
}

CASE(radix_sort, 4, 4) {
  on_four_items<cub::BlockRadixSort<unsigned, block, 4>>(
      io, [](auto sort, auto& items) { sort.Sort(items); });
}

CASE(merge_sort, 4, 4) {
  on_four_items<cub::BlockMergeSort<unsigned, block, 4>>(io, [](auto sort, auto& items) {
    sort.Sort(items, [](unsigned a, unsigned b) { return a > b; });
  });
}

CASE(block_scan, 4, 4) {
  on_four_items<cub::BlockScan<unsigned, block>>(
      io, [](auto scan, auto& items) { scan.ExclusiveSum(items, items); });
}

CASE(histogram, 1, 4) {
  using Histogram = cub::BlockHistogram<unsigned char, block, 4, block, cub::BLOCK_HISTO_ATOMIC>;
  __shared__ Histogram::TempStorage storage;
  __shared__ unsigned bins[block];
  unsigned char samples[4];
  for (int i = 0; i < 4; ++i) samples[i] = io.get<unsigned>(i) % block;
  Histogram{storage}.Histogram(samples, bins);
  __syncthreads();
  io.put(bins[threadIdx.x]);
}

CASE(block_reduce, 1, 1) {
  using Reduce = cub::BlockReduce<float, block>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce{storage}.Sum(io.get<float>(0));
  if (threadIdx.x == 0) io.put(sum);
}

CASE(warp_scan_and_reduce, 2, 2) {
  using Scan = cub::WarpScan<double>;
  using Reduce = cub::WarpReduce<int, 8>;
  __shared__ Scan::TempStorage scans[block / 32];
  __shared__ Reduce::TempStorage reductions[block / 8];
  double prefix;
  Scan{scans[threadIdx.x / 32]}.InclusiveSum(io.get<double>(0), prefix);
  const int sum = Reduce{reductions[threadIdx.x / 8]}.Sum(io.get<int>(1) >> 4);
  io.put(prefix, threadIdx.x % 8 == 0 ? sum : 0);
}
