// Correct kernels that a careless checker would flag.

#include "../exec/kernels/check.cuh"

KERNEL(spin_lock_around_plain_data) {
  for (bool is_done = false; !is_done;) {
    if (atomicCAS(scratch, 0, 1) != 0) continue;
    __threadfence();
    ++scratch[1];
    __threadfence();
    atomicExch(scratch, 0);
    is_done = true;
  }
}

KERNEL(compare_and_swap_starts_from_a_plain_read) {
  for (int guess = *scratch, old; (old = atomicCAS(scratch, guess, guess + t)) != guess;)
    guess = old;
}

KERNEL(last_block_sums_plain_data_and_resets_its_counter) {
  __shared__ bool is_last;
  scratch[1 + blockIdx.x * threads + t] = t;
  __threadfence();
  __syncthreads();
  if (t == 0) is_last = atomicAdd(scratch, 1) == blocks - 1;
  __syncthreads();
  if (!is_last) return;
  for (int block = 0; block < blocks; ++block) assert(scratch[1 + block * threads + t] == t);
  if (t == 5) scratch[0] = 0;
}

KERNEL(volatile_flag_from_block_to_block) {
  volatile int* const ready = scratch;
  if (t == 0 && blockIdx.x + 1 < blocks) {
    while (ready[blockIdx.x + 1] == 0) {
    }
  }
  __syncthreads();
  ++scratch[64 + (t + blockIdx.x) % threads];
  __syncthreads();
  if (t != 0) return;
  __threadfence();
  ready[blockIdx.x] = 1;
}

KERNEL(threads_store_the_same_value) {
  __shared__ int found;
  found = scratch[1] + 7;
  __syncthreads();
  scratch[0] = found;
}

KERNEL(neighbouring_bytes_and_padding) {
  struct alignas(8) Padded {
    char tag;
    int value;
  };
  __shared__ Padded items[threads];
  __shared__ char bytes[threads];
  items[t].tag = bytes[t] = 1;
  items[t].value = t;
  __syncthreads();
  reinterpret_cast<Padded*>(scratch)[blockIdx.x * threads + t] = items[127 - t];
  assert(bytes[127 - t] == 1);
}

KERNEL(early_return_before_a_barrier) {
  __shared__ int tile[threads];
  if (t + scratch[t] >= 40) return;
  tile[t] = t;
  __syncwarp();
  __syncthreads();
  assert(tile[39 - t] == 39 - t);
}

__device__ __noinline__ void reverse_the_first_40(const int* zeros, int t) {
  __shared__ int tile[threads];
  if (t + zeros[t] >= 40) return;
  tile[t] = t;
  __syncwarp();
  __syncthreads();
  assert(tile[39 - t] == 39 - t);
}

KERNEL(early_return_from_a_call) { reverse_the_first_40(scratch, t); }

KERNEL(producer_and_consumer_warps) {
  __shared__ int slot[32];
  for (int round = 0; round < 3 && t < 64; ++round) {
    if (t < 32) {
      slot[t] = round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      assert(slot[63 - t] == round);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

KERNEL(volatile_flags_there_and_back) {
  volatile int* const turn = scratch;
  for (int round = 0; round < 3 && t == 0; ++round) {
    while (*turn != round * blocks + blockIdx.x) {
    }
    *turn = *turn + 1;
  }
}

KERNEL(volatile_flag_that_is_only_tested) {
  __shared__ int is_done;
  volatile int* const found = scratch;
  if (t == 0) is_done = *found;
  __syncthreads();
  if (is_done == 0 && t == 77) *found = 1;
  if (*found != 0) return;
  scratch[1 + blockIdx.x * threads + t] = t;
}

KERNEL(volatile_data_within_a_warp) {
  __shared__ volatile int sums[threads];
  sums[t] = t;
  __syncthreads();
  for (int step = 32; step > 0 && t < 32; step /= 2) sums[t] = sums[t] + sums[t + step];
  if (t == 0) scratch[blockIdx.x] = sums[0];
}

KERNEL(block_atomics_then_a_device_one) {
  atomicAdd_block(scratch + 1 + blockIdx.x, t);
  __syncthreads();
  if (t == 0) atomicAdd(scratch, scratch[1 + blockIdx.x]);
}
