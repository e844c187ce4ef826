extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

constexpr int tile = 16;

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float left[tile][tile];
  __shared__ float right[tile][tile];
  const int row = blockIdx.y * tile + threadIdx.y;
  const int column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

/// Lanes that diverge, each running a loop of its own length.
extern "C" __global__ void collatz(unsigned* steps) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned count = 0;
  for (unsigned long long n = i + 1; n != 1; ++count) n = n % 2 ? 3 * n + 1 : n / 2;
  steps[i] = count;
}

/// Every thread of the grid takes one lock, `rounds` times.
extern "C" __global__ void contend(int* lock, volatile int* count, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
  }
}

/// A barrier across the grid, as cooperative groups build theirs.
extern "C" __global__ void meet(unsigned* arrived, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    __syncthreads();
    if (threadIdx.x == 0) {
      atomicAdd(arrived, 1);
      while (*static_cast<volatile unsigned*>(arrived) < round * gridDim.x) {
      }
    }
  }
}
