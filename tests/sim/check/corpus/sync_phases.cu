// with sm_90a, 64 threads, 256 shared bytes
#include "async.cuh"

CASE(more_bytes_expected_than_come) {
  TILE(tile);
  BARRIER(full, 1);
  if (T == 0) {
    EXPECT(full, bug ? 512 : 256);  // finds more_bytes_expected_than_come
    LOAD(tile, MINE(in), 256, full);
  }
  WAIT(full, 0);  // finds more_bytes_expected_than_come
  out[I] = tile[T];
}

CASE(barrier_counts_threads_but_warps_arrive) {
  BARRIER(ready, bug ? 64 : 2);  // finds barrier_counts_threads_but_warps_arrive
  if (T % 32 == 0) ARRIVE(ready);
  WAIT(ready, 0);  // finds barrier_counts_threads_but_warps_arrive
  out[I] = in[I];
}

CASE(producer_starts_with_the_wrong_parity) {
  BARRIER(empty, 1);  // finds producer_starts_with_the_wrong_parity
  WAIT(empty, bug ? 0 : 1);  // finds producer_starts_with_the_wrong_parity
  out[I] = in[I];
}

CASE(barrier_counts_too_few_arrivals) {
  BARRIER(ready, bug ? 1 : 3);  // finds barrier_counts_too_few_arrivals
  if (T < 3) ARRIVE(ready);
  __syncthreads();
  WAIT(ready, 0);  // finds barrier_counts_too_few_arrivals
  out[I] = in[I];
}
