// Any text either loads or gives a PtxError, and any kernel that loads leaves the host unharmed.

#include <sys/time.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <random>

#include "sim/exec/host_device.hpp"
#include "sim/exec/probes.hpp"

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
  Launch launch{.grid = {2},
                .block = {40},
                .dynamic_shared_bytes = 256,
                .parameters = std::as_bytes(std::span{pointers}),
                .cancel = &time_is_up};
  start_timer();
  for (const KernelInfo& kernel : image.kernels()) {
    const Program& program = image.program();
    LaunchCounts counts{
        program.probes ? program.probes->slots_for(program.plans[kernel.index].function) : 0};
    launch.counts = program.probes ? &counts : nullptr;
    run_kernel(simulation.loaded, kernel, launch, simulation.device, simulation.pool);
  }
}

/// Replaces a word with another that starts alike, from the text or from a list of awkward ones.
/// Changing bytes alone nearly always gives a syntax error, and never reaches a running kernel.
void replace_word(std::string& text, std::minstd_rand& random) {
  constexpr std::string_view letters = "_0123456789abcdefghijklmnopqrstuvwxyz";
  const std::string pool = text + R"( 0 1 3 31 33 255 1023 1024 4095 65535 0x7fffffff 0xffffffff
      0x1000000000400 0x1000100000000 0x1000300000000 0x7fffffffffffffff 0xffffffffffffffff
      b8 b16 b32 b64 b128 s8 s16 s32 s64 u8 u16 u32 u64 f16 f16x2 f32 f64 bf16 tf32 pred v2 v4 v8
      x1 x4 m8n8k4 m8n8k16 m16n8k16 m16n8k32 m16n16k16 m32n8k16 m8n32k16 local shared const param
      global generic store load col row exit ret trap div rem min max)";
  const auto word_near = [&](const std::string& in) {
    const std::size_t inside = std::min(in.find_first_of(letters, random() % in.size()), in.size());
    const std::size_t begin = in.find_last_not_of(letters, inside) + 1;
    const std::size_t end = std::min(in.find_first_not_of(letters, begin), in.size());
    return std::string_view{in}.substr(begin, end - begin);
  };
  const std::string_view old = word_near(text);
  for (int tries = 0; tries < 100 && !old.empty(); ++tries) {
    const std::string_view word = word_near(pool);
    if (word.empty() || word == old) continue;
    const bool are_numbers = word[0] <= '9' && old[0] <= '9';
    if (!are_numbers && word[0] != old[0] && random() % 50 != 0) continue;
    text.replace(static_cast<std::size_t>(old.data() - text.data()), old.size(), word);
    return;
  }
}

}  // namespace
}  // namespace cujit::sim::testing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cujit::sim;
  try {
    const PtxSource source{{reinterpret_cast<const char*>(data), size}};
    testing::run_kernels(
        Image{{&source, 1}, size % 2 == 0 ? Counting::nothing : Counting::everything});
  } catch (const PtxError&) {  // NOLINT(bugprone-empty-catch): refusing the text is a right answer.
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  if (size == 0 || seed % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  std::minstd_rand random{seed};
  std::string text{reinterpret_cast<const char*>(data), size};
  cujit::sim::testing::replace_word(text, random);
  return text.copy(reinterpret_cast<char*>(data), most);
}
