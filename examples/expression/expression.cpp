// Fuses an expression from the command line into one kernel, and runs it over three arrays.
//
//   expression "sqrt(x^2 + y^2) * exp(-z)"
//
// It has x, y, z and pi; + - * / ^; and abs, sqrt, exp, log, sin, cos, tanh, pow, min and max.

#include <cmath>
#include <vector>

#include <fmt/format.h>

#include <cujit/cujit.hpp>

#include "formula.hpp"

constexpr auto source = R"(
  #include "formula.cuh"

  __global__ void apply(const double* x, const double* y, const double* z, double* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = formula(x[i], y[i], z[i]);
  })";

constexpr std::size_t n = 50'000;

std::vector<double> ramp(double from, double to) {
  std::vector<double> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = std::lerp(from, to, static_cast<double>(i) / n);
  return values;
}

/// Where the expression is undefined, both sides must say so.
bool agree(double a, double b) {
  if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= 1e-9 * (1 + std::abs(b));
}

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "usage: expression \"sqrt(x^2 + y^2) * exp(-z)\"\n");
    return 2;
  }
  const Formula formula{argv[1]};
  fmt::print("{}\n", formula.device_source());

  const cujit::Device device{0};
  const cujit::Stream stream{device};
  cujit::Program program{source, "apply.cu"};
  program.add_header("formula.cuh", formula.device_source());
  // Without fused multiply-adds, the device rounds as the host does.
  const auto apply = program.kernel(device, "apply", {.flags = {"--fmad=false"}});

  const auto x = ramp(-2, 2), y = ramp(1, -3), z = ramp(0.5, 4);
  const auto out = stream.alloc<double>(n);
  stream.launch(apply, cujit::cover(n), stream.upload(x), stream.upload(y), stream.upload(z), out,
                n);
  const std::vector<double> results = stream.download(out);

  fmt::print("At x = {}, y = {}, z = {} it is {:.12g}\n", x[0], y[0], z[0], results[0]);
  for (std::size_t i = 0; i < n; ++i) {
    if (const double expected = formula({x[i], y[i], z[i]}); !agree(results[i], expected)) {
      fmt::print(stderr, "element {} is {}, but the host gives {}\n", i, results[i], expected);
      return 1;
    }
  }
  fmt::print("All {} values match the host's.\n", n);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
