// CUB's block algorithms, on full tiles and on partial ones.

#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include "../exec/kernels/check.cuh"

constexpr int each = 2;
constexpr int tile = threads * each;

template <class Algorithm>
__device__ Algorithm with_storage() {
  __shared__ typename Algorithm::TempStorage storage;
  __syncthreads();
  return Algorithm{storage};
}

/// A thread's part of a tile in descending order. It is stored in the end, and so used.
struct Items {
  __device__ explicit Items(int* scratch) : out{scratch + blockIdx.x * tile} {
    for (int i = 0; i < each; ++i) v[i] = tile - 1 - index(i) + out[index(i)];
  }
  __device__ ~Items() {
    __syncthreads();
    for (int i = 0; i < each && index(i) < valid; ++i) out[index(i)] = v[i];
  }
  __device__ static int index(int i) { return threadIdx.x * each + i; }

  int* out;
  /// From a full tile down to a few items.
  int valid = blockIdx.x == blocks - 1 ? 3 : tile - blockIdx.x * (tile / blocks + 1);
  int v[each];
};

struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};
struct Minus {
  __device__ int operator()(int a, int b) const { return a - b; }
};

KERNEL(merge_sort) {
  Items keys{scratch};
  with_storage<cub::BlockMergeSort<int, threads, each>>().Sort(keys.v, Less{});
  assert(keys.v[0] == keys.index(0));
}

KERNEL(merge_sort_of_some_pairs) {
  Items keys{scratch};
  Items values{scratch + blocks * tile};
  with_storage<cub::BlockMergeSort<int, threads, each, int>>().StableSort(keys.v, values.v, Less{},
                                                                          keys.valid, tile);
  assert(keys.index(0) >= keys.valid || keys.v[0] == tile - keys.valid + keys.index(0));
}

KERNEL(merge_sort_in_warps) {
  using Sort = cub::WarpMergeSort<int, each, 16>;
  __shared__ Sort::TempStorage storage[threads / 16];
  Items keys{scratch};
  Sort{storage[t / 16]}.Sort(keys.v, Less{}, 16 * each - blockIdx.x * 3, tile);
}

KERNEL(radix_sort_of_pairs) {
  Items keys{scratch};
  Items values{scratch + blocks * tile};
  with_storage<cub::BlockRadixSort<int, threads, each, int>>().SortDescendingBlockedToStriped(
      keys.v, values.v, 0, 8);
}

template <cub::BlockLoadAlgorithm Load, cub::BlockStoreAlgorithm Store>
__device__ void load_and_store(int* scratch) {
  Items items{scratch};
  with_storage<cub::BlockLoad<int, threads, each, Load>>().Load(items.out, items.v, items.valid);
  with_storage<cub::BlockStore<int, threads, each, Store>>().Store(items.out + blocks * tile,
                                                                   items.v, items.valid);
}

KERNEL(loads_and_stores) {
  load_and_store<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>(scratch);
  load_and_store<cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>(
      scratch + 2 * blocks * tile);
}

KERNEL(timesliced_loads_and_stores) {
  load_and_store<cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
                 cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>(scratch);
}

KERNEL(scatter_of_some) {
  Items items{scratch};
  int ranks[each];
  int striped[each];
  for (int i = 0; i < each; ++i)
    ranks[i] = items.index(i) < items.valid ? items.valid - 1 - items.index(i) : -1;
  with_storage<cub::BlockExchange<int, threads, each>>().ScatterToStripedGuarded(items.v, striped,
                                                                                 ranks);
  with_storage<cub::BlockExchange<int, threads, each>>().StripedToBlocked(striped, items.v);
}

template <cub::BlockReduceAlgorithm Algorithm>
__device__ void reduce_some(int* out, int value) {
  using Reduce = cub::BlockReduce<int, threads, Algorithm>;
  const int valid = threads - blockIdx.x * 25;
  const int sum = with_storage<Reduce>().Sum(value, valid);
  const int most =
      with_storage<Reduce>().Reduce(value, [](int a, int b) { return a < b ? b : a; }, valid);
  if (threadIdx.x == 0) out[blockIdx.x] = sum + most;
  assert(threadIdx.x != 0 || sum == sum_below(valid));
}

KERNEL(reductions) {
  reduce_some<cub::BLOCK_REDUCE_RAKING>(scratch, t);
  reduce_some<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(scratch, t);
  reduce_some<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(scratch, t);
}

template <cub::BlockScanAlgorithm Algorithm>
__device__ void scan(Items& items) {
  int total;
  with_storage<cub::BlockScan<int, threads, Algorithm>>().ExclusiveSum(items.v, items.v, total);
  with_storage<cub::BlockScan<int, threads, Algorithm>>().InclusiveSum(items.v, items.v, total);
}

KERNEL(scans) {
  Items items{scratch};
  scan<cub::BLOCK_SCAN_RAKING>(items);
  scan<cub::BLOCK_SCAN_RAKING_MEMOIZE>(items);
  scan<cub::BLOCK_SCAN_WARP_SCANS>(items);
}

KERNEL(neighbours) {
  Items items{scratch};
  int heads[each];
  int tails[each];
  with_storage<cub::BlockDiscontinuity<int, threads>>().FlagHeadsAndTails(heads, tails, items.v,
                                                                          Less{});
  using Difference = cub::BlockAdjacentDifference<int, threads>;
  with_storage<Difference>().SubtractLeftPartialTile(heads, items.v, Minus{}, items.valid);
  with_storage<Difference>().SubtractRightPartialTile(tails, heads, Minus{}, items.valid);
  with_storage<cub::BlockShuffle<int, threads>>().Up(heads, tails);
  with_storage<cub::BlockShuffle<int, threads>>().Offset(tails[0], items.v[1], 3);
}

KERNEL(histograms) {
  __shared__ unsigned counts[64];
  Items items{scratch};
  unsigned char samples[each];
  for (int i = 0; i < each; ++i) samples[i] = items.v[i] % 50;
  with_storage<cub::BlockHistogram<unsigned char, threads, each, 64, cub::BLOCK_HISTO_SORT>>()
      .Histogram(samples, counts);
  with_storage<cub::BlockHistogram<unsigned char, threads, each, 64, cub::BLOCK_HISTO_ATOMIC>>()
      .Composite(samples, counts);
  __syncthreads();
  items.v[0] = counts[t % 64];
}

KERNEL(run_length_decode) {
  using Decode = cub::BlockRunLengthDecode<int, threads, each, each>;
  __shared__ Decode::TempStorage storage;
  Items items{scratch};
  int lengths[each];
  for (int i = 0; i < each; ++i) lengths[i] = items.index(i) < items.valid ? 1 : 0;
  unsigned total = 0;
  Decode{storage, items.v, lengths, total}.RunLengthDecode(items.v, 0);
}
