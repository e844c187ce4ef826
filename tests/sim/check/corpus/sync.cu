#include "case.cuh"

CASE(barrier_under_a_guard) {
  if (!bug || T < 40) __syncthreads();  // finds barrier_under_a_guard
  out[I] = in[I];
}

template <bool bug>
__device__ void store_after_a_barrier(int* to, int value) {
  if (!bug || T < 40) __syncthreads();  // finds barrier_skipped_in_a_function
  *to = value;
}

CASE(barrier_skipped_in_a_function) {
  store_after_a_barrier<bug>(out + I, n);
  fresh[I] = in[I];
}

CASE(barrier_in_each_branch) {
  if (T < 32) {
    out[I] = in[I];
    if (bug) __syncthreads();  // finds barrier_in_each_branch
    atomicAdd(out + I, 1);
  } else {
    fresh[I] = 1;
    if (bug) __syncthreads();
    out[I] = n;
  }
  if (!bug) __syncthreads();
}

CASE(barrier_in_an_uneven_loop) {
#pragma unroll 1
  for (int i = T; i - (bug ? 0 : T) < n - 32; i += 64) {
    __syncthreads();  // finds barrier_in_an_uneven_loop
    out[I] += i;
  }
}

CASE(full_mask_for_half_a_warp) {
  if (T % 32 >= 16) return;
  const unsigned mask = bug ? ~0U : 0xffff;
  out[I] = __shfl_down_sync(mask, in[I], 8, bug ? 32 : 16);  // finds full_mask_for_half_a_warp
}

CASE(mask_leaves_out_the_caller) {
  out[I] = __ballot_sync(bug ? 0xffff : ~0U, in[I] % 2);  // finds mask_leaves_out_the_caller
}

CASE(vote_under_a_guard) {
  int votes = 0;
  if (in[I] % 32 < 20) {
    votes = __any_sync(bug ? ~0U : 0xfffff, in[I] == 7);  // finds vote_under_a_guard
  }
  out[I] = votes;
}
