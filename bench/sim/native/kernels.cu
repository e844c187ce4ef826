// Both CUDA and OpenCL C, so that the simulator and PoCL get the same kernels.

#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define GX ((int)get_global_id(0))
#define GY ((int)get_global_id(1))
#define TX ((int)get_local_id(0))
#define TY ((int)get_local_id(1))
#define BX ((int)get_group_id(0))
#define BY ((int)get_group_id(1))
#define atomicAdd atomic_add
typedef ulong Wide;
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define SYNC() __syncthreads()
#define GX ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define GY ((int)(blockIdx.y * blockDim.y + threadIdx.y))
#define TX ((int)threadIdx.x)
#define TY ((int)threadIdx.y)
#define BX ((int)blockIdx.x)
#define BY ((int)blockIdx.y)
typedef unsigned long long Wide;
#endif

// Each takes numbers from 0 to 1, whole numbers below n, its output, and n.
#define ARGUMENTS GLOBAL const float *in, GLOBAL const int *keys, GLOBAL float *out, int n

KERNEL saxpy(ARGUMENTS) {
  if (GX < n) out[GX] += 2.0f * in[GX];
}

KERNEL stencil(ARGUMENTS) {
  if (GX == 0 || GY == 0 || GX >= n - 1 || GY >= n - 1) return;
  const int i = GY * n + GX;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

KERNEL tiled_matmul(ARGUMENTS) {
  SHARED float left[16][16];
  SHARED float right[16][16];
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[TY][TX] = in[GY * n + start + TX];
    right[TY][TX] = in[n * n + (start + TY) * n + GX];
    SYNC();
    for (int k = 0; k < 16; ++k) sum += left[TY][k] * right[k][TX];
    SYNC();
  }
  out[GY * n + GX] = sum;
}

KERNEL transpose(ARGUMENTS) {
  SHARED float tile[32][33];
  for (int j = 0; j < 32; j += 8) tile[TY + j][TX] = in[(BY * 32 + TY + j) * n + GX];
  SYNC();
  for (int j = 0; j < 32; j += 8) out[(BX * 32 + TY + j) * n + BY * 32 + TX] = tile[TX][TY + j];
}

KERNEL reduction(ARGUMENTS) {
  SHARED float sums[256];
  sums[TX] = GX < n ? in[GX] : 0;
  SYNC();
  for (int step = 128; step > 0; step /= 2) {
    if (TX < step) sums[TX] += sums[TX + step];
    SYNC();
  }
  if (TX == 0) out[BX] = sums[0];
}

KERNEL scan(ARGUMENTS) {
  SHARED float sums[256];
  sums[TX] = in[GX];
  SYNC();
  for (int step = 1; step < 256; step *= 2) {
    const float before = TX >= step ? sums[TX - step] : 0;
    SYNC();
    sums[TX] += before;
    SYNC();
  }
  out[GX] = sums[TX];
}

KERNEL bitonic_sort(ARGUMENTS) {
  SHARED float values[256];
  values[TX] = in[GX];
  SYNC();
  for (int size = 2; size <= 256; size *= 2) {
    for (int step = size / 2; step > 0; step /= 2) {
      const int other = TX ^ step;
      if (other > TX) {
        const float a = values[TX];
        const float b = values[other];
        if ((a > b) == ((TX & size) == 0)) {
          values[TX] = b;
          values[other] = a;
        }
      }
      SYNC();
    }
  }
  out[GX] = values[TX];
}

KERNEL histogram(ARGUMENTS) {
  SHARED int bins[256];
  bins[TX] = 0;
  SYNC();
  for (int i = 0; i < 16; ++i) atomicAdd(&bins[keys[(BX * 16 + i) * 256 + TX] & 255], 1);
  SYNC();
  atomicAdd((GLOBAL int*)out + TX, bins[TX]);
}

KERNEL global_histogram(ARGUMENTS) { atomicAdd((GLOBAL int*)out + (keys[GX] & 4095), 1); }

KERNEL nbody(ARGUMENTS) {
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; ++j) {
    const float dx = in[4 * j] - in[4 * GX];
    const float dy = in[4 * j + 1] - in[4 * GX + 1];
    const float dz = in[4 * j + 2] - in[4 * GX + 2];
    const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    const float pull = in[4 * j + 3] * inverse * inverse * inverse;
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  out[GX] = fabs(ax) + fabs(ay) + fabs(az);
}

/// Rows of 1 to 31 entries, 16 on average.
KERNEL sparse_product(ARGUMENTS) {
  const int end = 16 * (GX + 1) + (keys[GX + 1] & 15);
  float sum = 0;
  for (int i = 16 * GX + (keys[GX] & 15); i < end; ++i) sum += in[i] * in[keys[i]];
  out[GX] = sum;
}

KERNEL collatz(ARGUMENTS) {
  int count = 0;
  for (Wide v = GX + 1; v != 1; ++count) v = v % 2 ? 3 * v + 1 : v / 2;
  out[GX] = count;
}

KERNEL binary_search(ARGUMENTS) {
  int low = 0;
  for (int high = n; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (in[middle] < in[GX]) {
      low = middle;
    } else {
      high = middle;
    }
  }
  out[GX] = low;
}

KERNEL blur(ARGUMENTS) {
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx)
      sum += in[min(max(GY + dy, 0), n - 1) * n + min(max(GX + dx, 0), n - 1)];
  }
  out[GY * n + GX] = sum / 25;
}

KERNEL softplus(ARGUMENTS) { out[GX] = log(1 + exp(8 * in[GX] - 4)) + sqrt(in[GX]); }

KERNEL polynomial_f64(ARGUMENTS) {
  double sum = 0;
  for (int k = 0; k < 64; ++k) sum = sum * in[GX] + in[k];
  out[GX] = (float)sum;
}
