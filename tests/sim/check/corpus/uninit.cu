#include "case.cuh"

CASE(accumulate_into_fresh) {
  if (!bug) fresh[I] = 0;
  fresh[I] += in[I];  // finds accumulate_into_fresh
}

CASE(histogram_never_cleared) {
  __shared__ int bins[16];
  if (!bug && T < 16) bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[in[I] % 16], 1);  // finds histogram_never_cleared
  __syncthreads();
  out[I] = bins[T % 16];
}

CASE(partial_tile) {
  __shared__ int tile[64];
  if (!bug || I < n - 5) tile[T] = I < n - 5 ? in[I] : 0;
  __syncthreads();
  out[I] = tile[63 - T];  // finds partial_tile
}

CASE(halo_never_loaded) {
  __shared__ int tile[65];
  tile[T] = in[I];
  if (!bug && T == 0) tile[64] = 0;
  __syncthreads();
  out[I] = tile[T] + tile[T + 1];  // finds halo_never_loaded
}

CASE(only_first_block_initialises) {
  __shared__ int scale;
  if ((bug ? I : T) == 0) scale = n;
  __syncthreads();
  out[I] = scale * in[I];  // finds only_first_block_initialises
}

CASE(sentinel_wins_a_comparison) {
  __shared__ int keys[65];
  keys[T] = in[I];
  __syncthreads();
  int next;
  asm volatile("ld.b32 %0, [%1];" : "=r"(next) : "l"(keys + T + 1));  // finds sentinel_wins_a_comparison
  next = __shfl_xor_sync(~0U, next, 1);
  out[I] = (bug || T != n / 2 - 2) & (next < keys[T]) ? next : keys[T];
}

CASE(unwritten_input_through_a_tile) {
  __shared__ int tile[64];
  if (T < 60) fresh[I] = in[I];
  __syncthreads();
  tile[T] = fresh[I ^ 1];  // finds unwritten_input_through_a_tile
  __syncthreads();
  if (T < (bug ? 62 : 60)) out[I] = tile[T ^ 2];
}
