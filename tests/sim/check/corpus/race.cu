#include <cuda/atomic>

#include "case.cuh"

CASE(reverse_without_barrier) {
  __shared__ int tile[64];
  tile[T] = in[I];
  if (!bug) __syncthreads();
  out[I] = tile[63 - T];  // finds reverse_without_barrier
}

CASE(tile_reused_too_soon) {
  __shared__ int tile[64];
  int sum = 0;
  for (int start = 0; start < n; start += 64) {
    tile[T] = in[start + T];  // finds tile_reused_too_soon
    __syncthreads();
    for (int k = 0; k < 64; ++k) sum += tile[k];
    if (!bug) __syncthreads();
  }
  out[I] = sum;
}

CASE(warp_reduction_without_syncwarp) {
  __shared__ int sums[64];
  sums[T] = in[I];
  __syncthreads();
  for (int step = 32; step > 0 && T < 32; step /= 2) {
    if (T < step) sums[T] += sums[T + step];  // finds warp_reduction_without_syncwarp
    if (!bug) __syncwarp();
  }
  if (T == 0) out[blockIdx.x] = sums[0];
}

CASE(scan_in_place) {
  __shared__ int sums[64];
  sums[T] = in[I];
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    const int left = T >= step ? sums[T - step] : 0;
    if (!bug) __syncthreads();
    sums[T] += left;  // finds scan_in_place
  }
  out[I] = sums[T];
}

CASE(syncwarp_for_a_block) {
  __shared__ int tile[64];
  tile[T] = in[I];
  bug ? __syncwarp() : __syncthreads();
  out[I] = tile[T ^ 32];  // finds syncwarp_for_a_block
}

CASE(half_warp_mask) {
  __shared__ int tile[64];
  tile[T] = in[I];
  __syncwarp(T & 16 ? 0xffff0000 : 0xffff);
  out[I] = tile[T ^ (bug ? 16 : 8)];  // finds half_warp_mask
}

CASE(counter_cleared_late) {
  __shared__ int count;
  if (T == 0) count = 0;  // finds counter_cleared_late
  if (!bug) __syncthreads();
  atomicAdd(&count, in[I]);
  __syncthreads();
  out[I] = count;
}

CASE(histogram_without_atomics) {
  bug ? ++out[in[I] % 8] : atomicAdd(&out[in[I] % 8], 1);  // finds histogram_without_atomics
}

CASE(blocks_add_to_one_total) {
  if (T == 0) bug ? *out += in[I] : atomicAdd(out, in[I]);  // finds blocks_add_to_one_total
}

CASE(stencil_in_place) {
  if (I > 0) (bug ? out : fresh)[I] = out[I - 1] + in[I];  // finds stencil_in_place
}

CASE(block_index_forgotten) {
  out[bug ? T : I] = in[I];  // finds block_index_forgotten
}

CASE(barrier_for_a_grid) {
  out[I] = in[I];
  __syncthreads();
  fresh[I] = out[I ^ (bug ? 64 : 32)];  // finds barrier_for_a_grid
}

CASE(last_block_without_fence) {
  if (T != 0) return;
  out[1 + blockIdx.x] = in[I];
  if (!bug) __threadfence();
  if (atomicAdd(out, 1) != 1) return;
  fresh[0] = out[1] + out[2];  // finds last_block_without_fence
  out[0] = 0;
}

CASE(lock_with_block_fence) {
  if (T != 0) return;
  while (atomicCAS(out, 0, 1) != 0) {
  }
  out[1] += in[I];  // finds lock_with_block_fence
  bug ? __threadfence_block() : __threadfence();
  atomicExch(out, 0);
}

CASE(relaxed_flag) {
  cuda::atomic_ref<int, cuda::thread_scope_device> ready{out[0]};
  if (I == 0) {
    out[1] = n;
    ready.store(1, bug ? cuda::memory_order_relaxed : cuda::memory_order_release);
  } else if (I == 64) {
    while (ready.load(cuda::memory_order_acquire) == 0) {
    }
    out[2] = out[1];  // finds relaxed_flag
  }
}

CASE(two_threads_share_a_byte) {
  unsigned char* const nibbles = reinterpret_cast<unsigned char*>(out);
  nibbles[bug ? I / 2 : I] |= in[I] % 16 << I % 2 * 4;  // finds two_threads_share_a_byte
}

CASE(slot_read_before_its_claim) {
  const int next = *(bug ? out : in);  // finds slot_read_before_its_claim
  const int claimed = atomicAdd(out, 1);
  fresh[I] = bug ? next : claimed;
}

CASE(any_thread_wins) {
  __shared__ int found;
  found = bug ? in[I] : n;  // finds any_thread_wins
  __syncthreads();
  out[I] = found;
}
