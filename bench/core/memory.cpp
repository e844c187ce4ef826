// Copies of ordinary host memory, and allocation, against the raw driver.

#include "compare.hpp"

namespace {

using namespace bench;

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;

void compare_copies(const cujit::Stream& stream, std::size_t size) {
  std::vector<char> host(size, 1);
  const auto memory = stream.upload(host);
  const auto& driver = cujit::detail::driver(here);
  const int repeats = size <= mebibyte ? 10 : 1;
  const int rounds = size <= mebibyte ? 101 : size <= 32 * mebibyte ? 31 : 7;

  // Both sides end with the data in place.
  const auto by_hand = [&](auto enqueue) {
    return [&, enqueue, native = stream.native()] {
      const auto scope = stream.context().push();
      return time_each(repeats, [&] {
        enqueue(native);
        driver.cuStreamSynchronize_(native);
      });
    };
  };
  const auto raw_up = [&](CUstream on) {
    driver.cuMemcpyHtoDAsync_(memory.native(), host.data(), size, on);
  };
  const auto raw_down = [&](CUstream on) {
    driver.cuMemcpyDtoHAsync_(host.data(), memory.native(), size, on);
  };
  const auto up = [&] { stream.copy(host, memory), stream.synchronize(); };
  const auto down = [&] { stream.copy(memory, host); };
  compare(
      fmt::format("{} KiB to the device", size / kibibyte), rounds,
      {{"cuMemcpyHtoDAsync", by_hand(raw_up)}, {"cujit", [&] { return time_each(repeats, up); }}});
  compare(fmt::format("{} KiB from the device", size / kibibyte), rounds,
          {{"cuMemcpyDtoHAsync", by_hand(raw_down)},
           {"cujit", [&] { return time_each(repeats, down); }}});
}

void compare_allocation(const cujit::Stream& stream) {
  const auto& driver = cujit::detail::driver(here);
  const auto by_hand = [&] {
    const auto scope = stream.context().push();
    return time_each(5, [&] {
      CUdeviceptr address = 0;
      driver.cuMemAlloc_(&address, 64 * mebibyte);
      driver.cuMemFree_(address);
      driver.cuStreamSynchronize_(stream.native());
    });
  };
  const auto pooled = [&] {
    stream.alloc<char>(64 * mebibyte).reset();
    stream.synchronize();
  };
  compare(
      "Allocate, free and synchronize 64 MiB", 51,
      {{"cuMemAlloc and cuMemFree", by_hand}, {"cujit", [&] { return time_each(200, pooled); }}});
}

}  // namespace

int main() {
  const cujit::Stream stream{cujit::Device{0}};
  fmt::print("{}\n", stream.device());
  compare_allocation(stream);
  for (const std::size_t size : {4 * kibibyte, 64 * kibibyte, mebibyte, 4 * mebibyte, 8 * mebibyte,
                                 32 * mebibyte, 512 * mebibyte}) {
    compare_copies(stream, size);
  }
}
