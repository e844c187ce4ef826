#include <cuda_bf16.h>
#include <mma.h>

#include "check.cuh"

using namespace nvcuda::wmma;

/// One warp multiplies small whole numbers, which every type holds exactly.
template <int M, int N, int K, class Stored, class Factor, class Sum>
void check_product(int t) {
  __shared__ alignas(32) Stored a[M * K], b[K * N];
  __shared__ alignas(32) Sum d[M * N];
  for (int i = t; i < M * K; i += threads) a[i] = Stored(float(i % 7 - 3));
  for (int i = t; i < K * N; i += threads) b[i] = Stored(float(i % 5 - 2));
  __syncthreads();
  if (t / 32 == 1) {
    fragment<matrix_a, M, N, K, Factor, row_major> left;
    fragment<matrix_b, M, N, K, Factor, col_major> right;
    fragment<accumulator, M, N, K, Sum> sum;
    load_matrix_sync(left, a, K);
    load_matrix_sync(right, b, K);
    fill_fragment(sum, Sum(1.0f));
    mma_sync(sum, left, right, sum);
    store_matrix_sync(d, sum, N, mem_row_major);
  }
  __syncthreads();
  for (int i = t; i < M * N; i += threads) {
    float expected = 1;
    for (int k = 0; k < K; ++k) expected += float(a[i / N * K + k]) * float(b[i % N * K + k]);
    assert(float(d[i]) == expected);
  }
}

KERNEL(halves) { check_product<16, 16, 16, half, half, half>(t); }
KERNEL(halves_into_floats) { check_product<32, 8, 16, half, half, float>(t); }
KERNEL(bfloat16s) { check_product<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float>(t); }
KERNEL(tf32s) { check_product<16, 16, 8, float, precision::tf32, float>(t); }
KERNEL(bytes) { check_product<16, 16, 16, signed char, signed char, int>(t); }
KERNEL(doubles) { check_product<8, 8, 4, double, double, double>(t); }
