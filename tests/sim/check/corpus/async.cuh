#pragma once

#include "case.cuh"

// Macros, so that each instruction's line is the case's own.
#define ASM(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define AT(pointer) "r"(static_cast<unsigned>(__cvta_generic_to_shared(pointer)))
#define OTHER(pointer) static_cast<decltype(+(pointer))>(__cluster_map_shared_rank(pointer, blockIdx.x ^ 1))
#define CLUSTER_CASE(name) template <bool bug> __global__ void __cluster_dims__(2) name(const int* in, int* out, int* fresh, int n)
#define SYNC_CLUSTER() ASM("barrier.cluster.arrive; barrier.cluster.wait;")

#define COPY_WORD(to, from) ASM("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;", AT(to), "l"(from))
#define WAIT_WORDS(newest) ASM("cp.async.wait_group %0;", "n"(newest))

#define INIT(barrier, count) ASM("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;", AT(barrier), "r"(count))
#define ARRIVE(barrier) ASM("mbarrier.arrive.shared.b64 _, [%0];", AT(barrier))
#define EXPECT(barrier, bytes) ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", AT(barrier), "r"(bytes))
#define WAIT(barrier, parity) ASM("{.reg .pred p; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%0], %1; @!p bra again;}", AT(barrier), "r"(parity))

#define BULK "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD(to, from, bytes, barrier) ASM(BULK " [%0], [%1], %2, [%3];", AT(to), "l"(from), "r"(bytes), AT(barrier))
#define STORE(to, from, bytes) ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;", "l"(to), AT(from), "r"(bytes))
#define WAIT_READS() ASM("cp.async.bulk.wait_group.read 0;")
#define WAIT_STORES() ASM("cp.async.bulk.wait_group 0;")
#define FENCE_PROXY() ASM("fence.proxy.async;")

#define TILE(name) __shared__ alignas(128) int name[64]
/// Declares a barrier that the whole block may then use.
#define BARRIER(name, count) __shared__ unsigned long long name[1]; if (T == 0) INIT(name, count); __syncthreads()
#define MINE(array) ((array) + 64 * blockIdx.x)
