// with sm_90a, 128 threads, 0 shared bytes
#include "case.cuh"

// Macros, so that a finding's line is the case's own.
#define MMA "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, "
#define SUMS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
#define START "wgmma.fence.sync.aligned; "
#define COMMIT "wgmma.commit_group.sync.aligned;"
#define SQUARE(d, tile) asm volatile(START MMA "%4, %4, 1, 1, 1, 0, 0;" : SUMS(d) : "l"(describe(tile)) : "memory")
#define TIMES(d, a, tile) asm volatile(START MMA "{%4, %4, %4, %4}, %5, 1, 1, 1, 0;" : SUMS(d) : "r"(a), "l"(describe(tile)))

// With no strides, each operand is these 8 by 8 halves, repeated.
struct alignas(128) Tile {
  int pairs[32];
  int spare[480];  // compute-sanitizer checks bounds as if an operand did not repeat.
};

__device__ unsigned long long describe(const Tile& tile) {
  return (__cvta_generic_to_shared(&tile) & 0x3ffff) >> 4;
}

__device__ void publish() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

__device__ void fill(Tile& tile) {
  if (T < 32) tile.pairs[T] = 0x3c003c00;
  publish();
}

__device__ void commit() { asm volatile(COMMIT ::: "memory"); }

template <int pending>
__device__ void wait(float (&d)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %4;" : SUMS(d) : "n"(pending) : "memory");
}

__device__ void keep(int* out, const float (&d)[4]) { atomicAdd(out + T, d[0] + d[1] + d[2] + d[3]); }

CASE(wgmma_without_a_wait) {
  __shared__ Tile tile;
  fill(tile);
  float d[4]{};
  SQUARE(d, tile);  // finds wgmma_without_a_wait
  commit();
  if (!bug) wait<0>(d);
  atomicAdd(out + T, d[0]);  // finds wgmma_without_a_wait
}

CASE(wgmma_without_a_commit) {
  __shared__ Tile tile;
  fill(tile);
  float d[4]{};
  SQUARE(d, tile);  // finds wgmma_without_a_commit
  if (!bug) commit();
  wait<0>(d);
  atomicAdd(out + T, d[0]);  // finds wgmma_without_a_commit
}

CASE(wgmma_wait_leaves_too_many) {
  __shared__ Tile tile;
  fill(tile);
  float first[4]{}, second[4]{};
  SQUARE(first, tile);  // finds wgmma_wait_leaves_too_many
  commit();
  SQUARE(second, tile);
  commit();
  wait<bug ? 2 : 1>(first);
  atomicAdd(out + T, first[0]);  // finds wgmma_wait_leaves_too_many
  wait<0>(second);
  keep(out, second);
}

CASE(wgmma_sums_rescaled_in_flight) {
  __shared__ Tile tile;
  fill(tile);
  float d[4]{};
#pragma unroll 1
  for (int step = 0; step < n / 32; ++step) {
    for (float& sum : d) sum *= 0.5F;  // finds wgmma_sums_rescaled_in_flight
    SQUARE(d, tile);                   // finds wgmma_sums_rescaled_in_flight
    commit();
    wait<bug ? 1 : 0>(d);
  }
  wait<0>(d);
  keep(out, d);
}

CASE(wgmma_a_reloaded_in_flight) {
  __shared__ Tile tile;
  fill(tile);
  float d[4]{};
#pragma unroll 1
  for (int step = 0; step < n / 32; ++step) {
    const int a = in[step];  // finds wgmma_a_reloaded_in_flight
    TIMES(d, a, tile);       // finds wgmma_a_reloaded_in_flight
    commit();
    wait<bug ? 1 : 0>(d);
  }
  wait<0>(d);
  keep(out, d);
}

CASE(wgmma_operand_not_yet_written) {
  __shared__ Tile tile;
  if (T >= 96) tile.pairs[T - 96] = 0x3c003c00;  // finds wgmma_operand_not_yet_written
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  if (!bug) __syncthreads();
  float d[4]{};
  SQUARE(d, tile);  // finds wgmma_operand_not_yet_written
  commit();
  wait<0>(d);
  keep(out, d);
}

CASE(wgmma_operand_overwritten_in_flight) {
  __shared__ Tile tile;
  fill(tile);
  float d[4]{};
  SQUARE(d, tile);  // finds wgmma_operand_overwritten_in_flight
  commit();
  if (!bug) wait<0>(d);
  __syncthreads();
  if (T < 32) tile.pairs[T] = n;  // finds wgmma_operand_overwritten_in_flight
  wait<0>(d);
  keep(out, d);
}

CASE(wgmma_without_a_proxy_fence) {
  __shared__ Tile tile;
  if (T < 32) tile.pairs[T] = 0x3c003c00;  // finds wgmma_without_a_proxy_fence
  bug ? __syncthreads() : publish();
  float d[4]{};
  SQUARE(d, tile);  // finds wgmma_without_a_proxy_fence
  commit();
  wait<0>(d);
  keep(out, d);
}
