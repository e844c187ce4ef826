// Correct uses of clusters and bulk copies, through libcu++ and cooperative groups.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/ptx>

#include "../exec/kernels/check.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

// The runner finds kernels by this macro's name.
#undef KERNEL
#define KERNEL(name)                                                                      \
  __device__ void name##_body(int* own, int t);                                           \
  extern "C" __global__ void __cluster_dims__(3) name(unsigned* finished, int* scratch) { \
    name##_body(scratch + 2048 * blockIdx.x, threadIdx.x);                                \
    atomicAdd(finished, 1);                                                               \
  }                                                                                       \
  __device__ void name##_body(int* own, int t)

// Aligned, these are bulk copies. The tile is also written in between, as ordinary memory.
KERNEL(memcpy_async_of_a_block) {
  __shared__ alignas(16) int tile[threads];
  __shared__ Barrier barrier;
  if (t == 0) init(&barrier, threads);
  for (int step = 0; step < 4; ++step) own[step * threads + t] = step + t;
  ptx::fence_proxy_async();
  __syncthreads();
  for (int step = 0; step < 4; ++step) {
    cuda::memcpy_async(cg::this_thread_block(), tile, own + step * threads,
                       cuda::aligned_size_t<16>{sizeof tile}, barrier);
    barrier.arrive_and_wait();
    assert(tile[t]++ == step + t);
    barrier.arrive_and_wait();
  }
}

KERNEL(memcpy_async_of_each_thread) {
  __shared__ int4 tile[threads];
  __shared__ Barrier barrier;
  if (t == 0) init(&barrier, threads);
  own[4 * t] = t;
  ptx::fence_proxy_async();
  __syncthreads();
  cuda::memcpy_async(tile + t, reinterpret_cast<int4*>(own) + t, sizeof(int4), barrier);
  barrier.arrive_and_wait();
  assert(tile[t ^ 77].x == (t ^ 77));
}

KERNEL(memcpy_async_of_a_group) {
  __shared__ int tiles[2][threads];
  const auto block = cg::this_thread_block();
  own[t] = own[threads + t] = t;
  block.sync();
  cg::memcpy_async(block, tiles[0], own, sizeof tiles[0]);
  cg::memcpy_async(block, tiles[1], own + threads, sizeof tiles[1]);
  cg::wait_prior<1>(block);
  assert(tiles[0][t ^ 77] == (t ^ 77));
  cg::wait(block);
  assert(tiles[1][t ^ 77] == (t ^ 77));
}

KERNEL(several_threads_fetch_one_value) {
  __shared__ int values[16];
  if (t < 16) own[t] = t;
  __syncthreads();
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(values + t % 16))),
               "l"(own + t % 16)
               : "memory");
  __syncthreads();
  assert(values[t / 8] == t / 8);
}

KERNEL(load_change_and_store_in_place) {
  __shared__ alignas(16) int tile[threads];
  __shared__ Barrier barrier;
  if (t == 0) init(&barrier, threads);
  __syncthreads();
  for (int step = 0; step < 3; ++step) {
    if (t == 0)
      cuda::device::memcpy_async_tx(tile, own, cuda::aligned_size_t<16>{sizeof tile}, barrier);
    barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, t == 0 ? sizeof tile : 0));
    tile[t ^ 77] += t ^ 77;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    // A whole warp makes the same store.
    if (t >= 32) continue;
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, own, tile, sizeof tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
    __syncwarp();
  }
  __syncthreads();
  assert(own[t] == 3 * t);
}

KERNEL(histogram_of_a_cluster) {
  __shared__ int bins[16];
  auto cluster = cg::this_cluster();
  if (t < 16) bins[t] = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(bins, t % 3) + t / 8, 1);
  auto token = cluster.barrier_arrive();
  own[t] = t;
  cluster.barrier_wait(static_cast<decltype(token)&&>(token));
  if (t < 16) assert(bins[t] == 6 || bins[t] == 9);
}

__device__ void arrive(Barrier& barrier, int rank) {
  ptx::mbarrier_arrive(
      ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
      cg::this_cluster().map_shared_rank(cuda::device::barrier_native_handle(barrier), rank));
}

__device__ void wait(Barrier& barrier, int phase) {
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster,
                                        cuda::device::barrier_native_handle(barrier), phase % 2)) {
  }
}

KERNEL(ring_of_remote_barriers) {
  __shared__ int inbox[threads];
  __shared__ Barrier full, empty;
  auto cluster = cg::this_cluster();
  const int rank = cluster.block_rank(), next = (rank + 1) % 3, previous = (rank + 2) % 3;
  if (t == 0) init(&full, threads), init(&empty, threads);
  cluster.sync();
  for (int step = 0; step < 5; ++step) {
    cluster.map_shared_rank(inbox, next)[t] = step * rank + t;
    arrive(full, next);
    wait(full, step);
    assert(inbox[t ^ 77] == step * previous + (t ^ 77));
    arrive(empty, previous);
    wait(empty, step);
  }
}

// The first block stays until a counter says that the others have done with its memory.
KERNEL(counter_that_keeps_a_block) {
  __shared__ int parts[3], done;
  auto cluster = cg::this_cluster();
  if (t == 0) done = 0;
  cluster.sync();
  if (t != 0) return;
  *cluster.map_shared_rank(parts + cluster.block_rank(), 0) = 2;
  __threadfence();
  atomicAdd(cluster.map_shared_rank(&done, 0), 1);
  if (cluster.block_rank() != 0) return;
  while (atomicAdd(&done, 0) != 3) {
  }
  __threadfence();
  assert(parts[0] + parts[1] + parts[2] == 6);
}
