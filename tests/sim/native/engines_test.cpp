#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include "sim/exec/native_engine.hpp"
#include "sim/exec/support.hpp"
#include "sim/native/generator.hpp"

namespace cujit::sim::testing {
namespace {

namespace fs = std::filesystem;

NativeEngine make_engine(NativeEngine::Policy policy) {
  return {NATIVE_PLUGIN, policy, [](const std::string& problem) { ADD_FAILURE() << problem; }};
}

bool is_compiled(const Simulation& simulation) {
  return std::ranges::any_of(simulation.loaded.image().program().tiers,
                             [](const auto& tier) { return tier.second->ready != nullptr; });
}

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

/// FIRST_SEED and SEEDS choose other kernels. On one thread, even races come out the same.
TEST(Engines, AgreeOnGeneratedKernels) {
  constexpr Dim3 blocks[] = {{64}, {96}, {16, 4}, {32, 2}, {8, 4, 2}, {40}, {5, 7}, {1}, {128}};
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  const unsigned first = setting("FIRST_SEED", 1);
  const unsigned seeds = setting("SEEDS", 40);
  unsigned completed = 0;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    const std::string ptx = generate_ptx(seed);
    Simulation simulation{ptx};
    const auto memory = simulation.device.allocate<unsigned>(generated_words);
    const auto run = [&](NativeEngine* with) {
      std::mt19937 random{seed};
      for (unsigned& word : memory) word = static_cast<unsigned>(random() >> random() % 32);
      const LaunchResult result = simulation.run(
          "k", {.grid = {3}, .block = blocks[seed % std::size(blocks)], .engine = with},
          memory.data(), 1 + seed % 7);
      return std::tuple{fault_of(result), result.fault ? 0 : result.thread_instructions,
                        std::vector(memory.begin(), memory.end())};
    };
    const auto [fault, instructions, words] = run(nullptr);
    const auto [native_fault, native_instructions, native_words] = run(&engine);
    EXPECT_TRUE(is_compiled(simulation));
    EXPECT_EQ(native_fault, fault);
    EXPECT_EQ(native_instructions, instructions);
    EXPECT_EQ(std::ranges::mismatch(native_words, words).in1 - native_words.begin(),
              generated_words);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << ptx;
    completed += fault.empty() ? 1U : 0U;
  }
  EXPECT_GE(completed, seeds / 2);
}

std::string counting_to(unsigned rounds) {
  return kernel_ptx(fmt::format(
      "mov.u32 %r0, 0; mov.u32 %r1, %t; top: add.u32 %r0, %r0, 1; mad.lo.u32 %r1, %r1, 3, %r0;"
      "setp.lt.u32 %p0, %r0, {}; @%p0 bra top; st.global.u32 [%own], %r1;",
      rounds));
}

TEST(Engines, CompileOnlyWhatProvesHotAndGoOnInMidLoop) {
  NativeEngine engine = make_engine(NativeEngine::Policy::when_hot);
  for (const unsigned rounds : {1000U, 2'000'000U}) {
    Simulation simulation{counting_to(rounds)};
    const auto out = simulation.device.allocate<unsigned>(32);
    simulation.run("k", {.block = {32}, .engine = &engine}, out.data());
    unsigned expected = 31;
    for (unsigned round = 1; round <= rounds; ++round) expected = expected * 3 + round;
    EXPECT_EQ(out[31], expected);
    EXPECT_EQ(is_compiled(simulation), rounds > 1000);
  }
}

TEST(Engines, CancelAnEndlessCompiledLoop) {
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  Simulation simulation{kernel_ptx("top: st.global.u32 [%own], 1; bar.sync 0; bra top;")};
  const auto out = simulation.device.allocate<unsigned>(64);
  std::atomic<bool> cancel = false;
  const std::jthread watcher{[&] {
    while (std::atomic_ref{out[63]}.load() == 0) std::this_thread::yield();
    cancel = true;
  }};
  const LaunchResult result =
      simulation.run("k", {.block = {64}, .cancel = &cancel, .engine = &engine}, out.data());
  EXPECT_THAT(fault_of(result), HasSubstr("cancelled"));
}

TEST(Engines, CheckAnIndexThatWrapsInSomeLanes) {
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  const std::string body =
      "mov.u32 %r0, %ctaid.x; add.s32 %r1, %t, 0x7ffffff0; add.s32 %r2, %r1, %r0; mul.wide.s32 "
      "%x0, %r2, 4;"
      "add.s64 %x1, %out, %x0; st.global.u32 [%x1+-8589934528], 1;";
  const Outcome outcome = run_ptx(body, {.block = {32}, .engine = &engine});
  EXPECT_THAT(fault_of(outcome.result),
              AllOf(HasSubstr("outside every allocation"), HasSubstr("thread (16,0,0)")));
}

TEST(Engines, RefuseAnAddressHalfWayRoundTheAddressSpace) {
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  const Outcome outcome =
      run_ptx("mad.wide.u32 %x0, %t, 4, 0x7ffffffffffffff0; st.global.u32 [%x0], 1;",
              {.block = {32}, .engine = &engine});
  EXPECT_THAT(fault_of(outcome.result), HasSubstr("outside every allocation"));
}

TEST(Engines, KeepTheCarryAcrossAPollAndAStep) {
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  const Outcome outcome = run_ptx(
      "add.cc.u32 %r0, -1, 1; ld.volatile.u32 %r1, [%own]; bar.sync 1; addc.u32 %r1, %r1, 0; "
      "st.u32 [%own], %r1;",
      {.grid = {5}, .block = {32}, .engine = &engine});
  EXPECT_THAT(outcome.out, Each(5));
}

TEST(Engines, KeepCodeOnDiskAndMendADamagedEntry) {
  const fs::path folder = fs::path{::testing::TempDir()} / fmt::format("cujit-native-{}", getpid());
  const char* const usual = std::getenv("CUJIT_CACHE_DIR");
  const std::string restored = usual != nullptr ? usual : "";
  setenv("CUJIT_CACHE_DIR", folder.c_str(), 1);
  NativeEngine engine = make_engine(NativeEngine::Policy::always);
  const auto entry_after_a_run = [&] {
    Simulation simulation{counting_to(3)};
    const auto out = simulation.device.allocate<unsigned>(1);
    simulation.run("k", {.engine = &engine}, out.data());
    EXPECT_EQ(out[0], 18U);
    fs::path found;
    for (const auto& file : fs::recursive_directory_iterator{folder}) {
      if (file.path().filename().string().size() == 32) found = file;
    }
    struct stat status{};
    EXPECT_EQ(stat(found.c_str(), &status), 0);
    return std::pair{found, status.st_ino};
  };
  const auto first = entry_after_a_run();
  EXPECT_EQ(entry_after_a_run(), first);
  const auto size = fs::file_size(first.first);
  fs::resize_file(first.first, size / 2);
  EXPECT_EQ(fs::file_size(entry_after_a_run().first), size);
  setenv("CUJIT_CACHE_DIR", restored.c_str(), 1);
  fs::remove_all(folder);
}

TEST(Engines, InterpretAndSayWhyIfThePluginIsMissing) {
  std::string heard;
  NativeEngine engine{"no-such-plugin.so", NativeEngine::Policy::always,
                      [&](const std::string& problem) { heard += problem; }};
  EXPECT_THAT(run_ptx("st.global.u32 [%own], 7;", {.engine = &engine}).out, ElementsAre(7));
  EXPECT_THAT(heard, HasSubstr("no-such-plugin.so"));
}

}  // namespace
}  // namespace cujit::sim::testing
