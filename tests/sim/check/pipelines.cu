// libcu++'s barriers, latches, semaphores and pipelines.

#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "../exec/kernels/check.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr int rounds = 5;

KERNEL(full_and_empty_barriers) {
  __shared__ Barrier full[2], empty[2];
  __shared__ int slots[2][32];
  if (t < 2) init(full + t, threads), init(empty + t, threads);
  __syncthreads();
  if (t >= 32) (void)empty[0].arrive(), (void)empty[1].arrive();
  for (int round = 0; round < rounds; ++round) {
    if (t < 32) {
      empty[round % 2].arrive_and_wait();
      slots[round % 2][t] = round;
      (void)full[round % 2].arrive();
    } else {
      full[round % 2].arrive_and_wait();
      assert(slots[round % 2][(t + 1) % 32] == round);
      (void)empty[round % 2].arrive();
    }
  }
}

KERNEL(barrier_that_threads_drop_out_of) {
  __shared__ Barrier barrier;
  __shared__ int values[threads];
  if (t == 0) init(&barrier, threads);
  __syncthreads();
  values[t] = 1;
  for (int half = threads / 2; half > 0; half /= 2) {
    if (t >= half) return barrier.arrive_and_drop();
    barrier.arrive_and_wait();
    values[t] += values[t + half];
  }
  assert(values[0] == threads);
}

KERNEL(copies_that_a_barrier_tracks) {
  __shared__ Barrier barrier;
  __shared__ alignas(16) int tile[threads];
  if (t == 0) init(&barrier, threads);
  __syncthreads();
  for (int round = 0; round < rounds; ++round) {
    cuda::memcpy_async(cg::this_thread_block(), tile, scratch + round * threads, sizeof tile,
                       barrier);
    barrier.arrive_and_wait();
    assert(tile[threads - 1 - t] == 0);
    barrier.arrive_and_wait();
    cuda::memcpy_async(cg::this_thread_block(), tile, scratch,
                       cuda::aligned_size_t<16>{sizeof tile}, barrier);
    barrier.arrive_and_wait();
    assert(tile[t ^ 33] == 0);
    barrier.arrive_and_wait();
  }
}

__device__ void run_pipeline(const int* source, int t, bool has_roles) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int stages[2][threads];
  const auto block = cg::this_thread_block();
  auto pipeline =
      has_roles ? cuda::make_pipeline(block, &state, 40) : cuda::make_pipeline(block, &state);
  for (int round = 0; round <= rounds; ++round) {
    if (round < rounds && (!has_roles || t < 40)) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[round % 2][t], source + round * threads + t, sizeof(int),
                         pipeline);
      pipeline.producer_commit();
    }
    if (round > 0 && (!has_roles || t >= 40)) {
      pipeline.consumer_wait();
      assert(stages[(round - 1) % 2][t * 7 % 40] == 0);
      pipeline.consumer_release();
    }
  }
}

KERNEL(pipeline_of_a_block) { run_pipeline(scratch, t, false); }
KERNEL(pipeline_with_roles) { run_pipeline(scratch, t, true); }

KERNEL(pipeline_of_a_thread) {
  __shared__ int stages[2][threads];
  auto pipeline = cuda::make_pipeline();
  for (int round = 0; round <= rounds; ++round) {
    pipeline.producer_acquire();
    if (round < rounds)
      cuda::memcpy_async(&stages[round % 2][t], scratch + t, sizeof(int), pipeline);
    pipeline.producer_commit();
    if (round == 0) continue;
    cuda::pipeline_consumer_wait_prior<1>(pipeline);
    __syncthreads();
    assert(stages[(round - 1) % 2][t ^ 65] == 0);
    __syncthreads();
  }
}

__device__ cuda::latch<cuda::thread_scope_device> all_written{blocks * threads};
__device__ cuda::binary_semaphore<cuda::thread_scope_device> guard{1};

KERNEL(latch_and_semaphore_of_a_grid) {
  scratch[1 + blockIdx.x * threads + t] = 1;
  all_written.arrive_and_wait();
  if (t != 0) return;
  guard.acquire();
  scratch[0] += scratch[1 + (blockIdx.x + 1) % blocks * threads + 5];
  guard.release();
}
