// sim_check_workload KERNEL SCALE: prints a launch's best CPU and wall seconds, its first wall
// seconds, the bytes that it touches, and how much the process grew for it. figures.py runs it
// under each set of checks.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>

#include <cujit/cujit.hpp>

namespace {

long peak_bytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  return std::stol(word) * 1024;
}

/// Or else the compiler's peak would hide the growth.
void forget_peak() { std::ofstream{"/proc/self/clear_refs"} << 5; }

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const int scale = std::stoi(argv[2]);
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const auto kernel =
      cujit::Program::from_file(KERNELS_FILE).kernel(device, name, {.flags = {"-default-device"}});
  const int tiles = static_cast<int>(std::lround(13 * std::cbrt(scale)));
  const bool rotates = name.starts_with("rotate");
  const int n = name == "matmul" ? tiles * tiles * 256
                : rotates        ? scale
                                 : scale << (name == "collatz" ? 15 : 20);

  forget_peak();
  const long before = peak_bytes();
  const auto x = stream.alloc<float>(static_cast<std::size_t>(n));
  const auto y = stream.alloc<float>(name == "reduce" ? x.size() / 256 : x.size());
  const auto count = stream.upload(std::vector<unsigned>(1));
  stream.fill(x, 1.0F);
  stream.fill(y, 1.0F);
  double cpu = HUGE_VAL;
  double wall = HUGE_VAL;
  double first_wall = 0;
  for (int round = 0; round < 4; ++round) {
    stream.synchronize();
    const std::clock_t cpu_start = std::clock();
    const auto start = std::chrono::steady_clock::now();
    if (name == "saxpy") stream.launch(kernel, cujit::cover(n, 256), 2.0F, x, y, n);
    if (name == "stencil") stream.launch(kernel, cujit::cover(n, 256), x, y, n);
    if (name == "reduce") stream.launch(kernel, cujit::cover(n, 256), x, y, count);
    if (name == "collatz") stream.launch(kernel, cujit::cover(n, 256), y.as<unsigned>());
    if (name == "histogram") stream.launch(kernel, {.grid = 512, .block = 256}, x, y, n);
    if (rotates) stream.launch(kernel, {.grid = 1, .block = n}, y);
    if (name == "matmul")
      stream.launch(kernel, {.grid = {tiles, tiles}, .block = {16, 16}}, x, x, y, tiles * 16);
    stream.synchronize();
    cpu = std::min(cpu, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
    wall = std::min(
        wall, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
    if (round == 0) first_wall = wall;
  }
  std::printf("%g %g %g %zu %ld\n", cpu, wall, first_wall, (x.size() + y.size()) * sizeof(float),
              peak_bytes() - before);
}
