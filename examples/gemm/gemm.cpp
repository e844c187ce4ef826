// A half-precision matrix product with Hopper's tensor copies and wgmma, tuned for this GPU.

#include "gemm_problem.hpp"

int main() try {
  const cujit::Device device{0};
  if (device.arch() != cujit::Arch{9, 0}) {
    gemm_program().compile({.arch = gemm_arch, .kernels = {"gemm<256, 4, 16>"}});
    fmt::print("The kernel compiles, but needs an sm_90 GPU to run.\n");
    return 77;
  }
  const cujit::Stream stream{device};
  const GemmProblem problem{stream, device.is_simulated() ? 256U : 4096U};
  const cujit::Tuned best = problem.tune();
  const auto n = static_cast<double>(problem.n);
  fmt::print("{}\n{}: {:.0f} TFLOP/s\n", best.table(10), device.name(), 2e-9 * n * n * n / best.ms);

  stream.launch(best.kernel, best.config, problem.a_tiles, problem.b_tiles, problem.c, problem.n);
  if (stream.download(problem.c.as<std::uint16_t>()) != problem.expected()) {
    fmt::print(stderr, "the product differs from the plain kernel's\n");
    return 1;
  }
  fmt::print("The {0} x {0} product matches the plain kernel's.\n", problem.n);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
