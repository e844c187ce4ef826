#pragma once

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

#define KERNEL extern "C" __global__ void
#define ASM(text, ...) asm volatile(text::__VA_ARGS__ : "memory")
#define GET(name)                                 \
  [] {                                            \
    u32 value;                                    \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    return value;                                 \
  }()

__device__ inline u32 shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline u32 rank() { return GET("cluster_ctarank"); }
__device__ inline u32 ranks() { return GET("cluster_nctarank"); }
__device__ inline u32 block_index() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

__device__ inline u32 in_block(const void* pointer, u32 rank) {
  u32 mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(shared(pointer)), "r"(rank));
  return mapped;
}

__device__ inline void sync_cluster() { ASM("barrier.cluster.arrive; barrier.cluster.wait;"); }
__device__ inline void fence_proxy() { ASM("fence.proxy.async;"); }

__device__ inline void init(u64* barrier, u32 count) {
  ASM("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;",
      "r"(shared(barrier)), "r"(count));
}

__device__ inline void expect(u64* barrier, u32 bytes) {
  ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(shared(barrier)), "r"(bytes));
}

__device__ inline bool has_passed(u64* barrier, u32 parity) {
  u32 done;
  asm volatile(
      "{.reg .pred p; mbarrier.test_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2;"
      "selp.u32 %0, 1, 0, p;}"
      : "=r"(done)
      : "r"(shared(barrier)), "r"(parity)
      : "memory");
  return done;
}

// Gives up in the end, so that a wrong count of bytes is a result and not a hang.
__device__ inline bool wait(u64* barrier, u32 parity) {
  for (int tries = 0; tries < 100000; ++tries) {
    if (has_passed(barrier, parity)) return true;
  }
  return false;
}

__device__ inline void finish_stores() {
  ASM("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

__device__ inline void copy_words(void* to, const void* from, u32 bytes) {
  for (u32 i = threadIdx.x; i < bytes / 4; i += blockDim.x) ((u32*)to)[i] = ((const u32*)from)[i];
}
