// Real CUDA C++, as NVRTC compiles it for old and new targets, optimised and under -G.

#include <cujit/program.hpp>

#include "sim/exec/support.hpp"

namespace cujit::sim::testing {
namespace {

struct Build {
  const char* file;
  int major;
  int minor;
  bool debug;
};

Image compile(const Build& build) {
  CompileOptions options{.arch = Arch{build.major, build.minor}, .output = Output::ptx};
  options.flags = {build.debug ? "-G" : "-lineinfo", "-default-device"};
  const auto program = cujit::Program::from_file(fmt::format("{}/{}.cu", KERNELS_DIR, build.file));
  const Binary binary = program.compile(options);
  return Image{PtxSource{binary.ptx()}};
}

class SelfCheckingKernels : public ::testing::TestWithParam<Build> {};

// Each kernel asserts what it computes, and then each of its threads reports that it has finished.
TEST_P(SelfCheckingKernels, Pass) {
  const Image image = compile(GetParam());
  ASSERT_FALSE(image.kernels().empty());
  Simulation simulation{image, 2};
  for (const KernelInfo& kernel : image.kernels()) {
    // CUB brings an empty kernel of its own.
    if (kernel.parameters.empty()) continue;
    const auto finished = simulation.device.allocate<unsigned>(1);
    const auto scratch = simulation.device.allocate<unsigned>(16384);
    const Launch launch{
        .grid = {6}, .block = {128}, .dynamic_shared_bytes = 512, .cooperative = true};
    EXPECT_EQ(fault_of(simulation.run(kernel.name, launch, finished.data(), scratch.data())), "");
    EXPECT_EQ(finished[0], 6 * 128) << kernel.name;
    EXPECT_THAT(simulation.device.heap, ::testing::IsEmpty()) << kernel.name;
  }
}

constexpr Build builds[] = {
    {"language", 7, 5, false}, {"language", 8, 0, true},    {"language", 12, 0, false},
    {"groups", 7, 5, true},    {"groups", 8, 0, false},     {"groups", 9, 0, true},
    {"groups", 12, 0, false},  {"matrices", 8, 0, true},    {"matrices", 12, 0, false},
    {"libraries", 7, 5, true}, {"libraries", 12, 0, false},
};

INSTANTIATE_TEST_SUITE_P(Cuda, SelfCheckingKernels, ::testing::ValuesIn(builds),
                         [](const auto& info) {
                           const Build& build = info.param;
                           return fmt::format("{}_{}{}{}", build.file, build.major, build.minor,
                                              build.debug ? "_G" : "");
                         });

TEST(Cuda, PrintfFormatsAsTheHostDoes) {
  Simulation simulation{compile({"output", 8, 0, false})};
  EXPECT_EQ(fault_of(simulation.run("print", {.block = {2}})), "");
  EXPECT_EQ(simulation.device.output,
            "0: -5 ff    7|a  |1099511627776 2.50 1e+10 x%\n"
            "1: -5 ff    7|a  |1099511627776 2.50 1e+10 x%\n"
            "[  ab] 4464 %n\n[  ab] 4464 %n\n");
}

TEST(Cuda, AFailedAssertionNamesItsThreadAndLine) {
  for (const bool debug : {false, true}) {
    Simulation simulation{compile({"output", 8, 0, debug})};
    const LaunchResult result = simulation.run("check", {.block = {4}}, 3U);
    EXPECT_EQ(result.fault.value().kind, FaultKind::assertion);
    EXPECT_THAT(fault_of(result), AllOf(HasSubstr("output.cu:1"), HasSubstr("thread (3,0,0)")));
    EXPECT_THAT(simulation.device.output,
                HasSubstr("block: [0,0,0], thread: [3,0,0] Assertion `threadIdx.x < n` failed.\n"));
  }
}

}  // namespace
}  // namespace cujit::sim::testing
