// Any text either loads or gives a PtxError, and any kernel that loads leaves the host unharmed.

#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdint>

#include "sim/exec/host_device.hpp"

namespace cujit::sim::testing {
namespace {

std::atomic<bool> time_is_up = false;

/// Kernels may be endless. This timer counts CPU time, and leaves SIGALRM to libFuzzer.
void start_timer() {
  std::signal(SIGPROF, [](int /*signal*/) { time_is_up = true; });
  const itimerval once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 5000}};
  setitimer(ITIMER_PROF, &once, nullptr);
  time_is_up = false;
}

void run_kernels(const Image& image) {
  for (const VariableInfo& variable : image.variables()) {
    if (variable.size > 1U << 16U) return;
  }
  Simulation simulation{image};
  const std::vector<char*> pointers(8, simulation.device.allocate<char>(4096).data());
  const Launch launch{.grid = {2},
                      .block = {40},
                      .dynamic_shared_bytes = 256,
                      .parameters = std::as_bytes(std::span{pointers}),
                      .cancel = &time_is_up};
  start_timer();
  for (const KernelInfo& kernel : image.kernels()) {
    run_kernel(simulation.loaded, kernel, launch, simulation.device, simulation.pool);
  }
}

}  // namespace
}  // namespace cujit::sim::testing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cujit::sim;
  try {
    testing::run_kernels(Image{PtxSource{{reinterpret_cast<const char*>(data), size}}});
  } catch (const PtxError&) {  // NOLINT(bugprone-empty-catch): refusing the text is a right answer.
  }
  return 0;
}
