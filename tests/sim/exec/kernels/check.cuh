#pragma once

constexpr int blocks = 6;
constexpr int threads = 128;

/// A kernel with zeroed `scratch` memory, whose threads count themselves when they have finished.
#define KERNEL(name)                                                  \
  __device__ void name##_body(int* scratch, int t);                   \
  extern "C" __global__ void name(unsigned* finished, int* scratch) { \
    name##_body(scratch, threadIdx.x);                                \
    atomicAdd(finished, 1);                                           \
  }                                                                   \
  __device__ void name##_body(int* scratch, int t)

constexpr int sum_below(int n) { return n * (n - 1) / 2; }
