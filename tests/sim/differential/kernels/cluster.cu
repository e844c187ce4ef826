#include <cooperative_groups.h>

#include "hopper.cuh"

// Each thread has 16 words of output.
__device__ u32* mine(u32* out) { return out + 16 * (block_index() * blockDim.x + threadIdx.x); }

template <class... T>
__device__ void put(u32* out, T... values) {
  u32* next = mine(out);
  ((*next++ = values), ...);
}

__device__ void put_registers(u32* out) {
  u32 is_explicit;
  asm("{.reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p;}"
      : "=r"(is_explicit));
  put(out, is_explicit, rank(), ranks(), GET("clusterid.x"), GET("clusterid.y"), GET("clusterid.z"),
      GET("nclusterid.x"), GET("nclusterid.y"), GET("nclusterid.z"), GET("cluster_ctaid.x"),
      GET("cluster_ctaid.y"), GET("cluster_ctaid.z"), GET("cluster_nctaid.x"),
      GET("cluster_nctaid.y"), GET("cluster_nctaid.z"));
}

KERNEL registers(u32* out) { put_registers(out); }
KERNEL settable(u32* out) { put_registers(out); }
KERNEL large(u32* out) { put_registers(out); }
KERNEL __cluster_dims__(2, 2, 1) required(u32* out) { put_registers(out); }
KERNEL __cluster_dims__(1, 1, 1) single(u32* out) { put_registers(out); }
KERNEL __cluster_dims__() must_be_set(u32* out) { put_registers(out); }
KERNEL __launch_bounds__(128, 1, 4) at_most_four(u32* out) { put_registers(out); }

KERNEL addresses(u32* out) {
  __shared__ u32 cell[4];
  const u32 target = threadIdx.x % ranks();
  const void* generic = __cluster_map_shared_rank(cell + 1, target);
  u32 by_shared, own;
  u64 converted, back;
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(by_shared) : "r"(in_block(cell, target)));
  asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(own) : "r"(shared(cell)));
  asm("cvta.to.shared::cluster.u64 %0, %1;" : "=l"(converted) : "l"(generic));
  asm("cvta.shared::cluster.u64 %0, %1;" : "=l"(back) : "l"((u64)in_block(cell + 1, target)));
  put(out, by_shared, own, __cluster_query_shared_rank(generic), __cluster_query_shared_rank(cell),
      __isShared(generic), __isClusterShared(generic), __isGlobal(generic), __isClusterShared(out),
      (u32)converted == in_block(cell + 1, target), back == (u64)generic,
      __cluster_query_shared_rank(__cluster_map_shared_rank(generic, 0)),
      in_block(cell + 3, target) - in_block(cell, target), generic == cell + 1,
      in_block(cell, target) == shared(cell));
}

__device__ __noinline__ u32* mapped_elsewhere(u32* pointer) {
  return cooperative_groups::this_cluster().map_shared_rank(pointer, rank());
}

// An address names its block wherever it goes, mapped or not.
KERNEL handed_over(u32* out) {
  __shared__ u32 cell, number;
  __shared__ u32 *plain, *mapped;
  auto cluster = cooperative_groups::this_cluster();
  const u32 next = (rank() + 1) % ranks();
  cluster.sync();
  if (threadIdx.x == 0) {
    cell = 100 + block_index();
    *cluster.map_shared_rank(&number, next) = shared(&cell);
    *cluster.map_shared_rank(&plain, next) = &cell;
    *cluster.map_shared_rank(&mapped, next) = mapped_elsewhere(&cell);
  }
  cluster.sync();
  u32 by_number, without_rank;
  asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(by_number) : "r"(number) : "memory");
  asm volatile("ld.shared::cluster.u32 %0, [%1];"
               : "=r"(without_rank)
               : "r"(number & 0xffffff)
               : "memory");
  put(out, *plain, *mapped, by_number, without_rank, plain == mapped, number >> 24,
      __isShared(plain), __cluster_query_shared_rank(plain), mapped_elsewhere(&cell) == &cell);
  cluster.sync();
}

KERNEL reserved_ranks(u32* out) {
  put(out, GET("reserved_smem_offset_begin") >> 24, GET("reserved_smem_offset_end") >> 24,
      GET("reserved_smem_offset_cap") >> 24, GET("reserved_smem_offset_0") >> 24,
      GET("reserved_smem_offset_1") >> 24);
}

#define STRAY(name, target, text)                                                        \
  KERNEL name(u32* out) {                                                                \
    __shared__ alignas(16) u64 cell[2];                                                  \
    if (threadIdx.x == 0) init(cell, 32);                                                \
    sync_cluster();                                                                      \
    u32 value = 0;                                                                       \
    asm volatile(text : "+r"(value) : "r"(in_block(cell, target)), "l"(out) : "memory"); \
    sync_cluster();                                                                      \
    put(out, value);                                                                     \
  }
STRAY(stray_load, rank() ^ 1, "ld.shared.u32 %0, [%1];")
STRAY(stray_store, rank() ^ 1, "st.shared::cta.u32 [%1], %0;")
STRAY(stray_atomic, rank() ^ 1, "atom.shared.exch.b32 %0, [%1], 1;")
STRAY(stray_arrival, rank() ^ 1, "mbarrier.arrive.shared.b64 _, [%1];")
STRAY(stray_tile, rank() ^ 1, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];")
STRAY(stray_copy, rank() ^ 1, "cp.async.ca.shared.global [%1], [%2], 4; cp.async.wait_all;")
STRAY(stray_rank, ranks(), "ld.shared::cluster.u32 %0, [%1];")

KERNEL loads_and_stores(u32* out) {
  __shared__ alignas(16) u32 given[64], taken[64];
  given[threadIdx.x] = 1000 * block_index() + threadIdx.x;
  sync_cluster();
  u32 word, x, y, z, w;
  asm volatile("ld.shared::cluster.u32 %0, [%1];"
               : "=r"(word)
               : "r"(in_block(given + threadIdx.x, threadIdx.x % ranks()))
               : "memory");
  asm volatile("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4+16];"
               : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
               : "r"(in_block(given, (rank() + 1) % ranks()))
               : "memory");
  auto cluster = cooperative_groups::this_cluster();
  const u32 generic = *cluster.map_shared_rank(given + 63 - threadIdx.x, threadIdx.x / 8 % ranks());
  if (threadIdx.x < 32) {
    ASM("st.shared::cluster.u32 [%0], %1;",
        "r"(in_block(taken + threadIdx.x, (rank() + threadIdx.x) % ranks())), "r"(word));
  } else {
    *cluster.map_shared_rank(taken + threadIdx.x, (rank() + 1) % ranks()) = generic;
  }
  cluster.sync();
  put(out, word, x, y, z, w, generic, taken[threadIdx.x]);
}

KERNEL atomics(u32* out) {
  __shared__ u32 sum, most, bits;
  __shared__ u64 wide;
  __shared__ float real;
  if (threadIdx.x == 0) sum = most = bits = wide = real = 0;
  auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  const u32 target = threadIdx.x % ranks(), value = 77 * block_index() + threadIdx.x;
  atomicAdd(cluster.map_shared_rank(&sum, target), value);
  atomicAdd(cluster.map_shared_rank(&wide, target), (u64)value << 28);
  atomicAdd(cluster.map_shared_rank(&real, target), (float)value);
  ASM("red.relaxed.cluster.shared::cluster.max.u32 [%0], %1;", "r"(in_block(&most, target)),
      "r"(value));
  ASM("{.reg .b32 old; atom.cluster.shared::cluster.xor.b32 old, [%0], %1;}",
      "r"(in_block(&bits, target)), "r"(value * value));
  cluster.sync();
  put(out, sum, most, bits, wide, wide >> 32, real);
}

// Warps arrive and wait apart.
__device__ void pass_around(u32* out) {
  __shared__ u32 cell[64];
  u32 value = block_index() + threadIdx.x;
  for (int step = 0; step < 5; ++step) {
    cell[threadIdx.x] = value;
    if (threadIdx.x < 32) {
      ASM("barrier.cluster.arrive.release;");
      value *= 3;
      ASM("barrier.cluster.wait.acquire;");
    } else {
      ASM("fence.acq_rel.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    }
    value +=
        *(u32*)__cluster_map_shared_rank(cell + 31 - threadIdx.x % 32, (rank() + step) % ranks());
    ASM("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;");
  }
  put(out, value);
}

KERNEL split_barrier(u32* out) { pass_around(out); }
KERNEL early_exit(u32* out) {
  if (threadIdx.x < 32) pass_around(out);
}

KERNEL remote_arrivals(u32* out) {
  __shared__ u64 barrier;
  __shared__ u32 cell[64];
  if (threadIdx.x == 0) init(&barrier, 66);
  sync_cluster();
  const u32 next = (rank() + 1) % ranks(), remote = in_block(&barrier, next);

  ASM("st.shared::cluster.u32 [%0], %1;", "r"(in_block(cell + threadIdx.x, next)),
      "r"(block_index() * threadIdx.x));
  if (threadIdx.x == 0) {
    ASM("mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%0], 48;", "r"(remote));
    ASM("mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%0], 48;", "r"(remote));
    ASM("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0], 3;", "r"(remote));
  } else {
    ASM("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(remote));
  }
  const bool passed = wait(&barrier, 0);
  put(out, passed, cell[63 - threadIdx.x], has_passed(&barrier, 1));
  sync_cluster();
}

KERNEL asynchronous_stores(u32* out) {
  __shared__ u64 barrier, pairs[64], total;
  __shared__ alignas(16) u32 words[64], quads[4 * 64], reduced[9];
  if (threadIdx.x == 0) init(&barrier, 1), total = 5;
  if (threadIdx.x < 9) reduced[threadIdx.x] = 0x7ff0 + threadIdx.x;
  sync_cluster();
  const u32 next = (rank() + 1) % ranks(), remote = in_block(&barrier, next);
  const u32 t = threadIdx.x, value = (block_index() * 64 + t) * 2654435761U;
  if (t == 0) expect(&barrier, 64 * (4 + 8 + 16 + 9 * 4 + 8));
#define STORE "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"
  ASM(STORE ".b32 [%0], %1, [%2];", "r"(in_block(words + t, next)), "r"(value), "r"(remote));
  ASM(STORE ".b64 [%0], %1, [%2];", "r"(in_block(pairs + t, next)), "l"((u64)value << 9),
      "r"(remote));
  ASM(STORE ".v4.b32 [%0], {%1, %2, %1, 7}, [%3];", "r"(in_block(quads + 4 * t, next)), "r"(value),
      "r"(t), "r"(remote));
#define REDUCE "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes."
#define REDUCE_AT(index, operation, operand)                                                   \
  ASM(REDUCE operation " [%0], %1, [%2];", "r"(in_block(reduced + index, next)), "r"(operand), \
      "r"(remote))
  REDUCE_AT(0, "add.u32", value);
  REDUCE_AT(1, "min.s32", value);
  REDUCE_AT(2, "max.u32", value);
  REDUCE_AT(3, "and.b32", value | 0xf0f0);
  REDUCE_AT(4, "or.b32", value & 0xf0f0f);
  REDUCE_AT(5, "xor.b32", value);
  REDUCE_AT(6, "inc.u32", 0x8000);
  REDUCE_AT(7, "dec.u32", 40);
  REDUCE_AT(8, "max.s32", value);
  ASM(REDUCE "add.u64 [%0], %1, [%2];", "r"(in_block(&total, next)), "l"((u64)value << 7),
      "r"(remote));
  const bool passed = wait(&barrier, 0);
  put(out, passed, words[t], pairs[t], pairs[t] >> 32, quads[4 * t], quads[4 * t + 1],
      quads[4 * t + 3], reduced[t % 9], total, total >> 32);
  sync_cluster();
}
