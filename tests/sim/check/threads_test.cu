// Launches that go wrong late, when other blocks have changed memory already.

#define I static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
#define IS_LAST (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)

extern "C" __global__ void clean(int* data, int* fresh) {
  fresh[I] = ++data[I];
  __syncthreads();
  atomicAdd(data + gridDim.x * blockDim.x, fresh[I ^ 1]);
}

extern "C" __global__ void races(int* data, int* fresh) {
  ++data[I];
  atomicAdd(data + gridDim.x * blockDim.x, 1);
  if (IS_LAST) fresh[0] = data[5];
}

extern "C" __global__ void prints(int* data, int* fresh) {
  ++data[I];
  atomicAdd(data + gridDim.x * blockDim.x, 1);
  if (IS_LAST) printf("once\n");
}

extern "C" __global__ void reads_what_a_later_block_writes(int* data, int* fresh) {
  data[I] += 1;
  atomicAdd(data + gridDim.x * blockDim.x, 1);
  fresh[I] = I == 9000 ? fresh[I + 64] : I;
}

extern "C" __global__ void waits_for_the_last_block(int* data, int* fresh) {
  ++data[I];
  int* const count = data + gridDim.x * blockDim.x;
  atomicAdd(count, 1);
  while (I == 9000 && atomicAdd(count, 0) != gridDim.x * blockDim.x) {
  }
}

/// Blocks read one word at different places, and nothing waits for them before it is overwritten.
extern "C" __global__ void is_overtaken(int* data, int* fresh) {
  ++data[I];
  atomicAdd(data + gridDim.x * blockDim.x, 1);
  const int* const word = data + gridDim.x * blockDim.x + 1;
  if (blockIdx.x % 2 == 0) {
    fresh[I] = __ldcs(word);
  } else {
    fresh[I] = __ldg(word) + 1;
  }
}
