// Barriers at which arriving and waiting are separate steps.

#include <cuda/barrier>

#include "case.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

using Barrier = cuda::barrier<cuda::thread_scope_block>;

CASE(write_after_arriving) {
  __shared__ Barrier barrier;
  __shared__ int tile[64];
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  if (!bug) tile[T] = in[I];
  auto token = barrier.arrive();
  if (bug) tile[T] = in[I];  // finds write_after_arriving
  barrier.wait(cuda::std::move(token));
  __syncwarp();
  out[I] = tile[T ^ 32];  // finds write_after_arriving
}

CASE(one_phase_for_two) {
  __shared__ Barrier barrier;
  __shared__ int ring[64];
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  int value = in[I];
#pragma unroll 1
  for (int step = 0; step < 3; ++step) {
    ring[T] = value;  // finds one_phase_for_two
    barrier.arrive_and_wait();
    value = ring[(T + 32) % 64];  // finds one_phase_for_two
    if (!bug) barrier.arrive_and_wait();
  }
  out[I] = value;
}

CASE(one_lane_arrives_for_its_warp) {
  __shared__ Barrier barrier;
  __shared__ int tile[32];
  if (T == 0) init(&barrier, 33);
  __syncthreads();
  if (T < 32) {
    tile[T] = in[I];  // finds one_lane_arrives_for_its_warp
    if (!bug) __syncwarp();
    if (T == 0) (void)barrier.arrive();
  } else {
    barrier.arrive_and_wait();
    out[I] = tile[T - 32];  // finds one_lane_arrives_for_its_warp
  }
}

CASE(arrives_and_never_waits) {
  __shared__ Barrier barrier;
  __shared__ int tile[64];
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  tile[T] = in[I];  // finds arrives_and_never_waits
  auto token = barrier.arrive();
  if (!bug || T < 32) barrier.wait(cuda::std::move(token));
  out[I] = tile[T ^ 32];  // finds arrives_and_never_waits
}
