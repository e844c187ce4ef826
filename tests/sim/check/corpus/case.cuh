#pragma once

/// A kernel with one bug, and with `bug` false its fixed twin. It runs as 2 blocks of 64 threads,
/// with 256 bytes of dynamic shared memory. Each array has `n` elements: `in` holds 0, 1, 2 and so
/// on, `out` zeros, and `fresh` was never written.
#define CASE(name)    \
  template <bool bug> \
  __global__ void name(const int* in, int* out, int* fresh, int n)

#define T static_cast<int>(threadIdx.x)
#define I static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
