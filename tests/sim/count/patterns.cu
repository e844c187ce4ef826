// Access patterns whose costs NVIDIA's programming guide gives. `n` is a stride or an offset.

#define KERNEL(name) extern "C" __global__ void name(int* data, int n)

KERNEL(global_stride) { data[threadIdx.x * n] = 1; }
KERNEL(global_offset) { data[4096 + threadIdx.x] = data[threadIdx.x + n]; }
KERNEL(global_permuted) { data[threadIdx.x ^ n] = 1; }
KERNEL(global_vector) { reinterpret_cast<int4*>(data)[threadIdx.x] = {n, n, n, n}; }

template <class T>
__device__ void read_shared(int* data, int index) {
  __shared__ T tile[32 * 33];
  for (int i = threadIdx.x; i < 32 * 33; i += 32) tile[i] = T{};
  __syncthreads();
  reinterpret_cast<T*>(data)[threadIdx.x] = tile[index];
}
KERNEL(shared_stride) { read_shared<int>(data, threadIdx.x * n); }
KERNEL(shared_bytes) { read_shared<char>(data, threadIdx.x * n); }
KERNEL(shared_doubles) { read_shared<double>(data, threadIdx.x * n); }
KERNEL(shared_vectors) { read_shared<int4>(data, threadIdx.x * n); }
KERNEL(shared_multicast) { read_shared<int>(data, threadIdx.x / 16 * n); }

template <int Width>
__device__ void transpose(int* data) {
  __shared__ int tile[32][Width];
  data += blockIdx.x * 1024;
  tile[threadIdx.x / 32][threadIdx.x % 32] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x % 32][threadIdx.x / 32];  // By column.
}
KERNEL(transpose_plain) { transpose<32>(data); }
KERNEL(transpose_padded) { transpose<33>(data); }

/// Half of the lanes reach shared memory, all in one bank, and the others global memory.
KERNEL(generic) {
  __shared__ int tile[1024];
  *(threadIdx.x < n ? &tile[32 * threadIdx.x] : &data[threadIdx.x]) = 1;
}

KERNEL(copy_async) {
  __shared__ int4 tile[64];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n cp.async.wait_all;" ::"r"(
                   unsigned(__cvta_generic_to_shared(&tile[2 * threadIdx.x]))),
               "l"(data + 4 * threadIdx.x), "r"(threadIdx.x < n ? 16 : 0));
}

/// Rows that lie `n` vectors apart.
KERNEL(load_matrix) {
  __shared__ int4 tile[32 * 9];
  for (int i = threadIdx.x; i < 32 * 9; i += 32) tile[i] = {};
  __syncthreads();
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(data[threadIdx.x]), "=r"(data[32 + threadIdx.x])
               : "r"(unsigned(__cvta_generic_to_shared(&tile[n * threadIdx.x]))));
}

KERNEL(diverge) {
  if (threadIdx.x < n) atomicAdd(data, 1);
}

KERNEL(shared_atomic) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, n);
}

KERNEL(local_array) {
  int values[64];
  values[n + threadIdx.x] = 1;
  data[threadIdx.x] = values[data[threadIdx.x] + threadIdx.x];
}

/// Each block waits for the one after it.
KERNEL(chain) {
  volatile int* const done = data;
  if (threadIdx.x != 0) return;
  while (blockIdx.x + 1 < gridDim.x && done[blockIdx.x + 1] == 0) __nanosleep(2000);
  done[blockIdx.x] = 1;
}

KERNEL(queue) {
  for (int item; (item = atomicAdd(data, 1)) < n;) {
    for (int i = 0; i < item % 7; ++i) atomicAdd(&data[1 + item], i);
  }
}

/// Only the last block does something that a check's trial run cannot take back.
KERNEL(print_last) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = n;
  if (blockIdx.x + 1 == gridDim.x && threadIdx.x == 0) printf("last\n");
}
