#pragma once

#include <cstddef>
#include <random>
#include <vector>

#include <cujit/tune.hpp>

/// c = a × b for square matrices. A block makes a ROWS × COLS tile of c, DEPTH terms at a time, and
/// each thread keeps MY_ROWS × MY_COLS of that tile in registers.
inline constexpr auto matmul_source = R"(
  template <int ROWS, int COLS, int DEPTH, int MY_ROWS, int MY_COLS>
  __global__ void __launch_bounds__(ROWS / MY_ROWS * (COLS / MY_COLS))
  matmul(const float* a, const float* b, float* c, int n) {
    constexpr int WIDE = COLS / MY_COLS, HIGH = ROWS / MY_ROWS;
    __shared__ float a_tile[DEPTH][ROWS + 1], b_tile[DEPTH][COLS];
    const int top = blockIdx.y * ROWS, left = blockIdx.x * COLS;
    const int me = threadIdx.y * WIDE + threadIdx.x;
    auto at = [n](const float* m, int row, int col) {
      return row < n && col < n ? m[row * n + col] : 0.0f;
    };

    float sums[MY_ROWS][MY_COLS] = {};
    for (int from = 0; from < n; from += DEPTH) {
      for (int i = me; i < ROWS * DEPTH; i += WIDE * HIGH)
        a_tile[i % DEPTH][i / DEPTH] = at(a, top + i / DEPTH, from + i % DEPTH);
      for (int i = me; i < DEPTH * COLS; i += WIDE * HIGH)
        b_tile[i / COLS][i % COLS] = at(b, from + i / COLS, left + i % COLS);
      __syncthreads();
      #pragma unroll 4
      for (int k = 0; k < DEPTH; ++k)
        for (int y = 0; y < MY_ROWS; ++y)
          for (int x = 0; x < MY_COLS; ++x)
            sums[y][x] += a_tile[k][y * HIGH + threadIdx.y] * b_tile[k][x * WIDE + threadIdx.x];
      __syncthreads();
    }

    #pragma unroll
    for (int y = 0; y < MY_ROWS; ++y)
      #pragma unroll
      for (int x = 0; x < MY_COLS; ++x) {
        const int row = top + y * HIGH + threadIdx.y, col = left + x * WIDE + threadIdx.x;
        if (row < n && col < n) c[row * n + col] = sums[y][x];
      }
  })";

/// 64 variants.
inline const std::vector<cujit::TuneAxis> matmul_axes{{"ROWS", {64, 128}},
                                                      {"COLS", {64, 128}},
                                                      {"DEPTH", {4, 8, 16, 32}},
                                                      {"MY_ROWS", {4, 8}},
                                                      {"MY_COLS", {4, 8}}};

inline cujit::LaunchConfig matmul_config(std::size_t n, const cujit::Variant& v) {
  return {.grid = cujit::cover({n, n}, {v["COLS"], v["ROWS"]}).grid,
          .block = {v["COLS"] / v["MY_COLS"], v["ROWS"] / v["MY_ROWS"]}};
}

/// Of small whole numbers, so that sums are exact in any order.
inline std::vector<float> random_matrix(std::size_t n, unsigned seed) {
  std::minstd_rand random{seed};
  std::vector<float> matrix(n * n);
  for (float& value : matrix) value = static_cast<float>(random() % 17) - 8;
  return matrix;
}

inline std::vector<float> multiply_on_host(const std::vector<float>& a, const std::vector<float>& b,
                                           std::size_t n) {
  std::vector<float> c(n * n);
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t k = 0; k < n; ++k) {
      const float factor = a[row * n + k];
      for (std::size_t col = 0; col < n; ++col) c[row * n + col] += factor * b[k * n + col];
    }
  }
  return c;
}
