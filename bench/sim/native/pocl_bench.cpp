// The same kernels on PoCL and on both engines, one thread each: the best CPU time of several runs
// in turn, after one that compiles. Arguments choose kernels by name.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <cujit/program.hpp>
#include <fstream>
#include <random>
#include <sstream>

#include "pocl.hpp"
#include "sim/exec/host_device.hpp"
#include "sim/exec/native_engine.hpp"

namespace cujit::sim::testing {
namespace {

constexpr unsigned elements = 1U << 22U;

struct Job {
  const char* name;
  Dim3 grid;
  Dim3 block;
  int n;
};

constexpr Job jobs[] = {
    {"saxpy", {elements / 256}, {256}, elements},
    {"stencil", {128, 128}, {16, 16}, 2048},
    {"tiled_matmul", {32, 32}, {16, 16}, 512},
    {"transpose", {64, 64}, {32, 8}, 2048},
    {"reduction", {elements / 256}, {256}, elements},
    {"scan", {elements / 1024}, {256}, elements},
    {"bitonic_sort", {1024}, {256}, elements},
    {"histogram", {elements / 4096}, {256}, elements},
    {"global_histogram", {elements / 512}, {256}, elements},
    {"nbody", {16}, {256}, 4096},
    {"sparse_product", {512}, {256}, 1 << 17},
    {"collatz", {512}, {256}, elements},
    {"binary_search", {1024}, {256}, 1 << 16},
    {"blur", {32, 128}, {32, 8}, 1024},
    {"softplus", {elements / 1024}, {256}, elements},
    {"polynomial_f64", {1024}, {256}, elements},
};

template <class Work>
double milliseconds(Work&& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) * 1e3 / CLOCKS_PER_SEC;
}

/// Counts are compared as the tiny floats that their bits make.
bool are_close(float a, float b) { return std::abs(a - b) <= 1e-3F * std::abs(b); }

void compare_all(std::span<char*> chosen) {
  std::stringstream source;
  source << std::ifstream{KERNELS_FILE}.rdbuf();
  bench::Pocl pocl{source.str()};
  Simulation simulation{
      cujit::Program{source.str()}.compile({.arch = Arch{8, 0}, .output = Output::ptx}).ptx()};
  NativeEngine engine{NATIVE_PLUGIN, NativeEngine::Policy::always,
                      [](const std::string& problem) { throw std::runtime_error{problem}; }};
  const auto in = simulation.device.allocate<float>(elements);
  const auto keys = simulation.device.allocate<int>(elements);
  const auto ours = simulation.device.allocate<float>(elements);
  const auto theirs = simulation.device.allocate<float>(elements);
  const std::array buffers{pocl.wrap(in), pocl.wrap(keys), pocl.wrap(theirs)};

  fmt::print("{:18}{:>10}{:>10}{:>8}{:>14}{:>12}\n", "ms", "PoCL", "native", "ratio", "interpreter",
             "compiling");
  std::vector<double> ratios;
  for (const Job& job : jobs) {
    if (!chosen.empty() && std::ranges::count(chosen, std::string_view{job.name}) == 0) continue;
    std::minstd_rand random;
    for (float& value : in) value = static_cast<float>(random() % 4096) / 4096;
    for (int& key : keys) key = static_cast<int>(random() % static_cast<unsigned>(job.n));
    for (const auto out : {ours, theirs}) std::ranges::fill(out, 0.0F);
    cl_kernel kernel = pocl.kernel(job.name, buffers[0], buffers[1], buffers[2], job.n);
    const auto on_pocl = [&] {
      pocl.run(kernel, {job.grid.x * job.block.x, job.grid.y * job.block.y},
               {job.block.x, job.block.y});
    };
    const auto simulate = [&](NativeEngine* with) {
      return milliseconds([&] {
        const LaunchResult result =
            simulation.run(job.name, {.grid = job.grid, .block = job.block, .engine = with},
                           in.data(), keys.data(), ours.data(), job.n);
        if (result.fault) throw std::runtime_error{result.fault->to_string()};
      });
    };
    on_pocl();
    const double first = simulate(&engine);
    if (!std::ranges::equal(ours, theirs, are_close))
      throw std::runtime_error{fmt::format("{}: the results differ", job.name)};
    double peer = HUGE_VAL;
    double native = HUGE_VAL;
    for (int round = 0; round < 7; ++round) {
      peer = std::min(peer, milliseconds(on_pocl));
      native = std::min(native, simulate(&engine));
    }
    ratios.push_back(native / peer);
    fmt::print("{:18}{:10.2f}{:10.2f}{:8.2f}{:14.1f}{:12.0f}\n", job.name, peer, native,
               native / peer, simulate(nullptr), first - native);
  }
  double logs = 0;
  for (const double ratio : ratios) logs += std::log(ratio);
  if (!ratios.empty())
    fmt::print("geometric mean {:.2f}, worst {:.2f}\n",
               std::exp(logs / static_cast<double>(ratios.size())), std::ranges::max(ratios));
}

}  // namespace
}  // namespace cujit::sim::testing

int main(int argc, char** argv) try {
  cujit::sim::testing::compare_all({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
