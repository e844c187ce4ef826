// Tunes a tiled matrix product for this GPU. A second run finds the answer in the cache.

#include <fmt/format.h>

#include <cujit/cujit.hpp>
#include <cujit/tune.hpp>

#include "matmul_problem.hpp"

int main() try {
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const bool is_small = device.is_simulated();
  const std::size_t n = is_small ? 80 : 1500;

  const std::vector<float> as = random_matrix(n, 1), bs = random_matrix(n, 2);
  const std::vector<float> expected = multiply_on_host(as, bs, n);
  const auto a = stream.upload(as), b = stream.upload(bs);
  const auto c = stream.alloc<float>(n * n);
  stream.fill(c, 0.0f);

  const cujit::TuneOptions options{
      .kernel = "matmul",
      .template_args = matmul_axes,
      .where = [&](auto& v) { return !is_small || v["ROWS"] * v["COLS"] * v["DEPTH"] <= 16384; },
      .config = [&](auto& v) { return matmul_config(n, v); },
      .args = {a, b, c, n},
      .expect = {{c, expected}},
  };
  const cujit::Tuned best = cujit::tune(stream, cujit::Program{matmul_source}, options);
  fmt::print("{}\n{} on {}: {:.1f} GFLOP/s\n", best.table(10),
             best.from_cache ? "Tuned earlier" : "Tuned", device.name(),
             2e-6 * static_cast<double>(n * n * n) / best.ms);

  stream.launch(best.kernel, best.config, a, b, c, n);
  if (stream.download(c) != expected) {
    fmt::print(stderr, "the product differs from the host's\n");
    return 1;
  }
  fmt::print("The {0} x {0} product matches the host's.\n", n);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
