// Cooperative groups and libcu++.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "check.cuh"

namespace cg = cooperative_groups;

KERNEL(grid_sync) {
  const cg::grid_group grid = cg::this_grid();
  const int rank = static_cast<int>(grid.thread_rank());
  for (int round = 1; round <= 3; ++round) {
    scratch[rank] = rank * round;
    grid.sync();
    assert(scratch[blocks * threads - 1 - rank] == (blocks * threads - 1 - rank) * round);
    grid.sync();
  }
}

KERNEL(tiles) {
  __shared__ cg::block_tile_memory<threads> memory;
  const cg::thread_block block = cg::this_thread_block(memory);
  const auto eight = cg::tiled_partition<8>(block);
  assert(cg::reduce(eight, t, cg::plus<int>()) == 8 * (t & ~7) + 28);
  assert(cg::exclusive_scan(eight, 2.0) == t % 8 * 2);
  const auto two_warps = cg::tiled_partition<64>(block);
  assert(cg::reduce(two_warps, t, cg::greater<int>()) == (t | 63));
  assert(two_warps.shfl(t, 40) == (t & 64) + 40);
  const auto thirds = cg::labeled_partition(cg::tiled_partition<32>(block), t % 32 % 3);
  assert(thirds.thread_rank() == t % 32 / 3);
}

KERNEL(coalesced_threads) {
  if (t % 4 != 1) return;
  const cg::coalesced_group group = cg::coalesced_threads();
  assert(group.size() == 8 && cg::inclusive_scan(group, 1) == t % 32 / 4 + 1);
}

KERNEL(asynchronous_copies) {
  __shared__ alignas(16) int staged[3][threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  int* const own = scratch + blockIdx.x * threads;
  own[t] = t * 7;
  if (t == 0) init(&barrier, threads);
  block.sync();

  cg::memcpy_async(block, staged[0], own, sizeof staged[0]);
  cg::wait(block);
  cuda::memcpy_async(block, staged[1], own, cuda::aligned_size_t<16>(sizeof staged[1]), barrier);
  barrier.arrive_and_wait();
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(&staged[2][t], own + t, sizeof(int), pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  barrier.wait(barrier.arrive());
  assert(staged[t % 3][127 - t] == (127 - t) * 7);
}

KERNEL(atomics_and_semaphores) {
  __shared__ cuda::binary_semaphore<cuda::thread_scope_block> semaphore;
  __shared__ int guarded;
  if (t == 0) new (&semaphore) decltype(semaphore){1}, guarded = 0;
  __syncthreads();
  semaphore.acquire();
  guarded += t;
  semaphore.release();
  __syncthreads();
  assert(guarded == sum_below(threads));

  cuda::atomic_ref<int, cuda::thread_scope_device> arrived{scratch[0]};
  cuda::atomic_ref<float, cuda::thread_scope_system> total{reinterpret_cast<float&>(scratch[1])};
  total.fetch_add(0.5f, cuda::memory_order_relaxed);
  arrived.fetch_add(1, cuda::memory_order_release);
  while (arrived.load(cuda::memory_order_acquire) < blocks * threads) {
  }
  assert(total.load() == blocks * threads / 2);
}
