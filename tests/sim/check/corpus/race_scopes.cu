// Scopes that are too narrow, and volatile data.

#include "case.cuh"

CASE(block_atomic_for_a_grid) {
  bug ? atomicAdd_block(out, in[I]) : atomicAdd(out, in[I]);  // finds block_atomic_for_a_grid
}

CASE(block_atomic_beside_device_ones) {
  if (I == 0) bug ? atomicMax_block(out, n) : atomicMax(out, n);  // finds block_atomic_beside_device_ones
  __syncthreads();
  atomicMax(out, in[I]);  // finds block_atomic_beside_device_ones
}

CASE(block_fence_for_a_grid) {
  if (I == 0) {
    out[1] = n;  // finds block_fence_for_a_grid
    bug ? __threadfence_block() : __threadfence();  // finds block_fence_for_a_grid
    atomicExch(out, 1);
  } else if (I == 64) {
    while (atomicAdd(out, 0) == 0) {
    }
    out[2] = out[1];  // finds block_fence_for_a_grid
  }
}

CASE(volatile_payload) {
  volatile int* const words = out;
  if (I == 0) {
    words[1] = n;  // finds volatile_payload
    if (!bug) __threadfence();
    words[0] = 1;
  } else if (I == 64) {
    while (words[0] == 0) {
    }
    fresh[0] = words[1];  // finds volatile_payload
  }
}

CASE(volatile_payload_that_steers) {
  volatile int* const words = out;
  if (I == 64) {
    words[1] = n;  // finds volatile_payload_that_steers
    if (!bug) __threadfence();
    atomicExch(out, 1);
  } else if (I == 0) {
    while (atomicAdd(out, 0) == 0) {
    }
    if (words[1] == n) fresh[0] = 1;  // finds volatile_payload_that_steers
  }
}

CASE(volatile_for_a_barrier) {
  __shared__ volatile int tile[64];
  tile[T] = in[I];  // finds volatile_for_a_barrier
  if (!bug) __syncthreads();
  out[I] = tile[63 - T];  // finds volatile_for_a_barrier
}

CASE(volatile_reset_beside_atomics) {
  if (I == 64) bug ? *static_cast<volatile int*>(out) = 0 : atomicExch(out, 0);  // finds volatile_reset_beside_atomics
  if (I == 0) atomicAdd(out, n);  // finds volatile_reset_beside_atomics
}

CASE(lock_taken_without_fence) {
  volatile int* const total = out + 1;
  if (T != 0) return;
  while (atomicCAS(out, 0, 1) != 0) {
  }
  if (!bug) __threadfence();
  *total = *total + in[I];  // finds lock_taken_without_fence
  __threadfence();
  atomicExch(out, 0);
}

CASE(lock_freed_without_fence) {
  volatile int* const total = out + 1;
  if (T != 0) return;
  while (atomicCAS(out, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + in[I];  // finds lock_freed_without_fence
  if (!bug) __threadfence();
  *static_cast<volatile int*>(out) = 0;
}
