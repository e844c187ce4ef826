#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include <cujit/format.hpp>

#include "support.hpp"

/// Interleaved timing: machines drift by more than the differences that are measured here.
namespace bench {

inline constexpr cujit::SourceLocation here{};

inline constexpr auto saxpy_source = R"(
  __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  })";

/// Seconds for each of `repeats` calls.
template <class Work>
double time_each(int repeats, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

struct Contender {
  std::string name;
  std::function<double()> measure;
};

/// Runs each contender once a round, in rotating order, after a round to warm up. Prints median
/// times, and the median of each round's ratio to the first contender.
inline void compare(const std::string& title, int rounds,
                    const std::vector<Contender>& contenders) {
  const std::size_t count = contenders.size();
  std::vector<std::vector<double>> times(count);
  for (int round = 0; round <= rounds; ++round) {
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t i = (turn + static_cast<std::size_t>(round)) % count;
      const double seconds = contenders[i].measure();
      if (round > 0) times[i].push_back(seconds);
    }
  }
  fmt::print("{}\n", title);
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> ratios(times[i].size());
    std::ranges::transform(times[i], times.front(), ratios.begin(), std::divides{});
    fmt::print("  {:<34} {:>12.3f} us {:>8.3f}x\n", contenders[i].name, median(times[i]) * 1e6,
               median(ratios));
  }
}

/// Saxpy over 256 elements, ready to launch through cujit or by hand.
struct Saxpy {
  /// cujit asks whether a stream is being captured only once its handle has been given out.
  Saxpy(const cujit::Kernel& shared, bool exposed)
      : kernel{shared}, raw_stream{exposed ? stream.native() : nullptr} {}

  void launch() const { stream.launch(kernel, {.grid = 1, .block = 256}, 2.0f, x, y, x.size()); }

  void launch_by_hand() const {
    float a = 2;
    int n = 256;
    float* x_data = x.data();
    float* y_data = y.data();
    void* arguments[]{&a, &x_data, &y_data, &n};
    if (raw_launch(function, 1, 1, 1, 256, 1, 1, 0, raw_stream, arguments, nullptr) !=
        CUDA_SUCCESS) {
      throw cujit::Error{"the raw launch failed"};
    }
  }

  cujit::Kernel kernel;
  cujit::Stream stream{kernel.context()};
  cujit::DevicePtr<float> x{kernel.context(), 256};
  cujit::DevicePtr<float> y{kernel.context(), 256};
  PFN_cuLaunchKernel_v4000 raw_launch = cujit::detail::driver(here).cuLaunchKernel_;
  CUfunction function = kernel.native();
  CUstream raw_stream;
};

}  // namespace bench
