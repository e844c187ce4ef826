// Whether memory stays flat over a million launches and 10,000 rounds of compile, load and unload.

#include <cstdio>

#include "compare.hpp"

namespace {

using namespace bench;

/// Prints the memory in use after each fifth of the rounds. The first fifth fills the caches.
template <class Round>
void soak(const char* title, const cujit::Stream& stream, int rounds, Round round) {
  fmt::print("{} {}\n", rounds, title);
  for (int done = 1; done <= rounds; ++done) {
    round(done);
    if (done % (rounds / 5) != 0) continue;
    stream.synchronize();
    const cujit::Device& device = stream.device();
    fmt::print("  after {:>7}: {:7.1f} MiB resident, {:7.1f} MiB on the device\n", done,
               resident_mebibytes(),
               static_cast<double>(device.total_memory() - device.free_memory()) / (1 << 20));
    std::fflush(stdout);
  }
}

}  // namespace

int main() {
  const ScratchCache cache;  // Every round below is a real compile.
  const cujit::Device device{0};
  const cujit::Program program{saxpy_source};
  const Saxpy saxpy{program.kernel(device, "saxpy"), false};
  const cujit::Stream& stream = saxpy.stream;
  stream.fill(saxpy.x, 0.0f);
  stream.fill(saxpy.y, 0.0f);
  fmt::print("{}\n", device);

  soak("launches, every tenth on a new allocation", stream, 1'000'000, [&](int round) {
    if (round % 10 != 0) return stream.launch(saxpy.kernel, {}, 2.0f, saxpy.x, saxpy.y, 1);
    stream.launch(saxpy.kernel, {}, 2.0f, saxpy.x, stream.upload(saxpy.y), 1);
  });

  soak("rounds of compile, load, launch and unload", stream, 10'000, [&](int round) {
    const cujit::Binary binary =
        program.compile({.arch = device.arch(), .defines = {{"ROUND", round}}});
    stream.launch(cujit::Module{device, binary}.kernel("saxpy"), {}, 2.0f, saxpy.x, saxpy.y, 1);
  });
}
