#include "hopper.cuh"

constexpr u32 tile_bytes = 2048;
#define COMPLETE ".mbarrier::complete_tx::bytes"

KERNEL round_trip(const char* in, char* out) {
  __shared__ alignas(128) char tile[tile_bytes];
  __shared__ u64 barrier;
  if (threadIdx.x == 0) init(&barrier, 32);
  __syncthreads();
  if (threadIdx.x >= 32) return;
  const u32 offset = 64 * threadIdx.x, bytes = 16 + threadIdx.x % 4 * 16;
  u64 policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  ASM("cp.async.bulk.prefetch.L2.global [%0], 64;", "l"(in + offset));
  expect(&barrier, bytes);
  ASM("cp.async.bulk.shared::cluster.global" COMPLETE ".L2::cache_hint [%0], [%1], %2, [%3], %4;",
      "r"(shared(tile + offset)), "l"(in + 2 * offset), "r"(bytes), "r"(shared(&barrier)),
      "l"(policy));
  wait(&barrier, 0);
  ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;",
      "l"(out + block_index() * tile_bytes + offset), "r"(shared(tile + offset)), "r"(bytes));
  ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
}

// Each block fetches one part for all.
KERNEL multicast(const char* in, char* out) {
  __shared__ alignas(128) char tile[tile_bytes];
  __shared__ u64 barrier;
  if (threadIdx.x == 0) init(&barrier, 1);
  sync_cluster();
  const u32 part = tile_bytes / ranks();
  if (threadIdx.x == 0) {
    expect(&barrier, tile_bytes);
    ASM("cp.async.bulk.shared::cluster.global" COMPLETE
        ".multicast::cluster [%0], [%1], %2, [%3], %4;",
        "r"(shared(tile + rank() * part)), "l"(in + block_index() * part), "r"(part),
        "r"(shared(&barrier)), "h"((u16)((1 << ranks()) - 1)));
  }
  wait(&barrier, 0);
  copy_words(out + block_index() * tile_bytes, tile, tile_bytes);
  sync_cluster();
}

// The copy goes to the next block, which gets `in`'s next tile first.
#define TO_NEIGHBOUR(name, opcode)                                                     \
  KERNEL name(const char* in, char* out) {                                             \
    __shared__ alignas(128) char from[tile_bytes], to[tile_bytes];                     \
    __shared__ u64 barrier;                                                            \
    if (threadIdx.x == 0) init(&barrier, 1);                                           \
    copy_words(from, in + 2 * block_index() * tile_bytes, tile_bytes);                 \
    copy_words(to, in + (2 * block_index() + 1) * tile_bytes, tile_bytes);             \
    fence_proxy();                                                                     \
    sync_cluster();                                                                    \
    const u32 next = (rank() + 1) % ranks();                                           \
    if (threadIdx.x == 0) {                                                            \
      expect(&barrier, tile_bytes);                                                    \
      ASM(opcode " [%0], [%1], %2, [%3];", "r"(in_block(to, next)), "r"(shared(from)), \
          "r"(tile_bytes), "r"(in_block(&barrier, next)));                             \
    }                                                                                  \
    wait(&barrier, 0);                                                                 \
    copy_words(out + block_index() * tile_bytes, to, tile_bytes);                      \
    sync_cluster();                                                                    \
  }
#define SHARED(operation, type)                                                           \
  TO_NEIGHBOUR(shared_##operation##_##type,                                               \
               "cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETE "." #operation \
               "." #type)

TO_NEIGHBOUR(to_neighbour, "cp.async.bulk.shared::cluster.shared::cta" COMPLETE)
// clang-format off
SHARED(and, b32) SHARED(or, b32) SHARED(xor, b32) SHARED(add, u32) SHARED(add, s32) SHARED(add, u64)
SHARED(min, u32) SHARED(min, s32) SHARED(max, u32) SHARED(max, s32) SHARED(inc, u32) SHARED(dec, u32)
// clang-format on

#define TO_GLOBAL(name, modifiers)                                                          \
  KERNEL name(const char* in, char* out) {                                                  \
    __shared__ alignas(128) char from[tile_bytes];                                          \
    out += block_index() * tile_bytes;                                                      \
    copy_words(from, in + 2 * block_index() * tile_bytes, tile_bytes);                      \
    copy_words(out, in + (2 * block_index() + 1) * tile_bytes, tile_bytes);                 \
    fence_proxy();                                                                          \
    __syncthreads();                                                                        \
    if (threadIdx.x != 0) return;                                                           \
    ASM("cp.reduce.async.bulk.global.shared::cta.bulk_group." modifiers " [%0], [%1], %2;", \
        "l"(out), "r"(shared(from)), "r"(tile_bytes));                                      \
    finish_stores();                                                                        \
  }
#define GLOBAL(operation, type) TO_GLOBAL(global_##operation##_##type, #operation "." #type)

    // clang-format off
GLOBAL(and, b32) GLOBAL(or, b32) GLOBAL(xor, b32) GLOBAL(and, b64) GLOBAL(or, b64) GLOBAL(xor, b64)
GLOBAL(add, u32) GLOBAL(add, s32) GLOBAL(add, u64) GLOBAL(add, f32) GLOBAL(add, f64)
GLOBAL(min, u32) GLOBAL(min, s32) GLOBAL(min, u64) GLOBAL(min, s64) GLOBAL(min, f16) GLOBAL(min, bf16)
GLOBAL(max, u32) GLOBAL(max, s32) GLOBAL(max, u64) GLOBAL(max, s64) GLOBAL(max, f16) GLOBAL(max, bf16)
GLOBAL(inc, u32) GLOBAL(dec, u32)
TO_GLOBAL(global_add_f16, "add.noftz.f16") TO_GLOBAL(global_add_bf16, "add.noftz.bf16")
    // clang-format on

    // Three groups of cp.async, read as each is waited for; then two that a barrier tracks.
    KERNEL small_copies(const char* in, char* out) {
  __shared__ alignas(16) u32 tile[4][128];
  __shared__ u64 barrier;
  const u32 t = threadIdx.x;
  if (t == 0) init(&barrier, 2 * blockDim.x);
  __syncthreads();
  u32* const results = (u32*)(out + block_index() * tile_bytes);
  for (u32 group = 0; group < 3; ++group) {
    ASM("cp.async.ca.shared.global [%0], [%1], 4, %2; cp.async.commit_group;",
        "r"(shared(&tile[group][t])), "l"(in + 512 * group + 4 * t), "r"(t % 5));
  }
  ASM("cp.async.wait_group 2;");
  results[t] = tile[0][t];
  ASM("cp.async.wait_group 1;");
  results[128 + t] = tile[1][t];
  ASM("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(shared(&barrier)));
  ASM("cp.async.ca.shared.global [%0], [%1], 4;", "r"(shared(&tile[3][t])), "l"(in + 8 * t));
  ASM("cp.async.mbarrier.arrive.shared.b64 [%0]; mbarrier.arrive.shared.b64 _, [%0];",
      "r"(shared(&barrier)));
  wait(&barrier, 0);
  results[256 + t] = tile[2][127 - t];
  results[384 + t] = tile[3][127 - t];
}
