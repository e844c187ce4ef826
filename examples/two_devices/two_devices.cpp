// Sums an array on two GPUs at once, then adds the two halves on the first. With one GPU it uses
// two streams. To try it without any:
//
//   cujit sim --devices 2 -- two_devices

#include <numeric>
#include <random>
#include <span>
#include <vector>

#include <fmt/format.h>

#include <cujit/cujit.hpp>

constexpr auto source = R"(
  template <class T>
  __global__ void add_to(unsigned long long* total, const T* values, int n) {
    unsigned long long sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
      sum += values[i];
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
  })";

using Sum = unsigned long long;

/// Queues the work and returns. `values` may go at once: its memory stays until the kernel is done.
template <class T>
void add_to(const cujit::DevicePtr<Sum>& total, const cujit::DevicePtr<T>& values,
            const cujit::Stream& stream) {
  static const cujit::Program program{source};
  const auto kernel = program.kernel(stream.context(), cujit::template_name<T>("add_to"));
  stream.launch(kernel, {.grid = 128, .block = 256}, total, values, values.size());
}

cujit::DevicePtr<Sum> sum_on(const cujit::Stream& stream, std::span<const unsigned> values) {
  auto total = stream.alloc<Sum>(1);
  stream.fill(total, 0);
  add_to(total, stream.upload(values), stream);
  return total;
}

int main() try {
  const bool has_two = cujit::Device::count() > 1;
  const cujit::Stream first{cujit::Device{0}}, second{cujit::Device{has_two ? 1 : 0}};
  if (!has_two) fmt::print("There is one GPU, so both halves go to it, on two streams.\n");

  std::vector<unsigned> values(1'000'001);
  std::minstd_rand random;
  for (unsigned& value : values) value = static_cast<unsigned>(random());
  const std::size_t half = values.size() / 2;

  const auto total = sum_on(first, std::span{values}.first(half));
  const auto other_total = sum_on(second, std::span{values}.subspan(half));

  // The first stream waits for the second; the host does not. A copy needs no peer access.
  first.wait(second);
  add_to(total, first.upload(other_total), first);

  const Sum sum = first.download(total)[0];
  const Sum expected = std::accumulate(values.begin(), values.end(), Sum{0});
  fmt::print("GPUs {} and {} give {}; the host gives {}.\n", first.device().ordinal(),
             second.device().ordinal(), sum, expected);
  return sum == expected ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
