// Jacobi's iteration for 3x[i] - x[i-1] - x[i+1] = b[i]. One launch of a graph loops on the device
// until it has converged.

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include <cujit/conditional.hpp>
#include <cujit/cujit.hpp>

namespace {

constexpr auto source = R"(
  __global__ void sweep(const float* b, const float* x, float* next, int n, float tolerance, int* is_moving) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    next[i] = (b[i] + (i > 0 ? x[i - 1] : 0) + (i + 1 < n ? x[i + 1] : 0)) / 3;
    if (fabsf(next[i] - x[i]) > tolerance) atomicExch(is_moving, 1);
  }
  __global__ void decide(cudaGraphConditionalHandle again, const int* is_moving, int* sweeps) {
    *sweeps += 2;
    cudaGraphSetConditional(again, *is_moving && *sweeps < 1000);
  })";

}  // namespace

int main() try {
  constexpr std::size_t n = 100'000;
  constexpr float tolerance = 1e-5F;
  const cujit::Device device{0};
  const cujit::Program program{source};

  std::vector<float> bs(n);
  for (std::size_t i = 0; i < n; ++i) bs[i] = std::sin(static_cast<float>(i) / 100);
  const cujit::Stream stream{device};
  const auto b = stream.upload(bs);
  const auto x = stream.upload(std::vector<float>(n));
  const auto next = stream.alloc<float>(n);
  const auto is_moving = stream.alloc<int>(1);
  const auto sweeps = stream.upload(std::vector{0});
  const cujit::Kernel sweep = program.kernel(device, "sweep");
  const cujit::Kernel decide = program.kernel(device, "decide");

  stream.launch(cujit::Graph::capture(stream, [&] {
    const cujit::Condition again{stream, 1};
    again.run_while(stream, [&](const cujit::Stream& body) {
      body.fill(is_moving, 0);
      body.launch(sweep, cujit::cover(n), b, x, next, n, tolerance, is_moving);
      body.launch(sweep, cujit::cover(n), b, next, x, n, tolerance, is_moving);
      body.launch(decide, {}, again, is_moving, sweeps);
    });
  }));

  const std::vector<float> xs = stream.download(x);
  float worst = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const float beside = (i > 0 ? xs[i - 1] : 0) + (i + 1 < n ? xs[i + 1] : 0);
    worst = std::max(worst, std::abs(3 * xs[i] - beside - bs[i]));
  }
  fmt::print("{} sweeps in one launch; the largest residual is {:.1e}.\n",
             stream.download(sweeps)[0], worst);
  return worst <= 3 * tolerance ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
