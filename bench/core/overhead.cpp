// What a checked launch adds to a driver that does nothing. Needs no GPU.

#include <barrier>
#include <thread>

#include "compare.hpp"

int main() {
  using namespace bench;
  cujit::configure({.driver = NULL_DRIVER});
  const cujit::Kernel kernel = cujit::Program{saxpy_source}.kernel(cujit::Device{0}, "saxpy");

  for (const unsigned count : {1U, std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U)}) {
    std::vector<double> added(count);
    std::vector<double> added_by_cover(count);
    std::barrier start{count};
    const auto measure = [&](unsigned index) {
      const Saxpy saxpy{kernel, true};
      const auto cover = [&] {
        saxpy.stream.launch(kernel, cujit::cover(256), 2.0f, saxpy.x, saxpy.y, saxpy.x.size());
      };
      std::vector<double> plain;
      std::vector<double> covering;
      start.arrive_and_wait();
      for (int round = 0; round < 201; ++round) {
        const double raw = time_each(10000, [&] { saxpy.launch_by_hand(); });
        plain.push_back(time_each(10000, [&] { saxpy.launch(); }) - raw);
        covering.push_back(time_each(10000, cover) - raw);
      }
      added[index] = median(plain);
      added_by_cover[index] = median(covering);
    };
    {
      std::vector<std::jthread> threads;
      threads.reserve(count);
      for (unsigned i = 0; i < count; ++i) threads.emplace_back(measure, i);
    }
    fmt::print("{} thread(s) on one Kernel: a launch adds {:.1f} ns, {:.1f} ns with cover(n)\n",
               count, std::ranges::max(added) * 1e9, std::ranges::max(added_by_cover) * 1e9);
  }
}
