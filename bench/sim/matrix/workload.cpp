// sim_matrix_workload loop|wgmma|wmma: prints the best CPU seconds of a 1024³ product, by a loop on
// the host or by a kernel. figures.py compares them.

#include <algorithm>
#include <ctime>
#include <functional>

#include "gemm/gemm_problem.hpp"

namespace {

constexpr std::size_t side = 1024;

/// Each warp has 32 by 32 of the product, and reads its operands from global memory.
constexpr auto wmma_source = R"(
  #include <mma.h>
  using namespace nvcuda::wmma;
  __global__ void product(const __half* a, const __half* b, __half* c, int n) {
    const int top = blockIdx.y * 32, left = blockIdx.x * 32;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (auto& sum : sums) fill_fragment(sum, 0);
    for (int k = 0; k < n; k += 16) {
      fragment<matrix_a, 16, 16, 16, __half, row_major> rows[2];
      fragment<matrix_b, 16, 16, 16, __half, col_major> columns[2];
      for (int i = 0; i < 2; ++i) {
        load_matrix_sync(rows[i], a + (top + 16 * i) * n + k, n);
        load_matrix_sync(columns[i], b + (left + 16 * i) * n + k, n);
      }
      for (int i = 0; i < 4; ++i) mma_sync(sums[i], rows[i / 2], columns[i % 2], sums[i]);
    }
    for (int i = 0; i < 4; ++i) {
      fragment<accumulator, 16, 16, 16, __half> out;
      for (int j = 0; j < 8; ++j) out.x[j] = sums[i].x[j];
      store_matrix_sync(c + (top + i / 2 * 16) * n + left + i % 2 * 16, out, n, mem_row_major);
    }
  })";

double best_seconds(const std::function<void()>& work) {
  double best = 1e9;
  for (int round = 0; round < 3; ++round) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

/// c = a × bᵀ, as in the kernels, so that both operands are read in order.
[[gnu::noinline]] void multiply(const float* a, const float* b, float* c, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      float sum = 0;
      for (std::size_t k = 0; k < n; ++k) sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] = sum;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string way = argc == 2 ? argv[1] : "";
  if (way != "loop" && way != "wgmma" && way != "wmma") {
    throw std::invalid_argument{"use: sim_matrix_workload loop|wgmma|wmma"};
  }
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const GemmProblem p{stream, side};
  const auto floats_of = [&](const cujit::DevicePtr<__half>& matrix) {
    const std::vector<__half> halves = stream.download(matrix);
    return std::vector<float>(halves.begin(), halves.end());
  };
  const std::vector<float> a = floats_of(p.a);
  const std::vector<float> b = floats_of(p.b);
  std::vector<float> expected(side * side);
  const auto loop = [&] { multiply(a.data(), b.data(), expected.data(), side); };
  if (way == "loop") {
    fmt::print("{}\n", best_seconds(loop));
    return 0;
  }

  const std::string name = way == "wgmma" ? "gemm<256, 4, 16>" : "product";
  const cujit::Program program = way == "wgmma" ? gemm_program() : cujit::Program{wmma_source};
  const cujit::Module module{device, program.compile({.arch = gemm_arch, .kernels = {name}})};
  const cujit::Kernel kernel = module.kernel(name);
  const double seconds = best_seconds([&] {
    if (way == "wgmma") {
      stream.launch(kernel, {32, 288, 4 * (128 + 256) * 128 + 1024}, p.a_tiles, p.b_tiles, p.c,
                    p.n);
    } else {
      stream.launch(kernel, {{side / 32, side / 32}, 32}, p.a, p.b, p.c, p.n);
    }
    stream.synchronize();
  });
  loop();
  if (floats_of(p.c) != expected) throw std::runtime_error{"the product is wrong"};
  fmt::print("{}\n", seconds);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
