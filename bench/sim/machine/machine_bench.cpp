// What the simulated driver costs beside the kernels themselves. It links the simulator directly.

#include <benchmark/benchmark.h>
#include <cuda.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr auto ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.entry mark(.param .u64 data) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [data];
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r2, %r0, 256, %r1;
  mad.wide.u32 %rd1, %r2, 4, %rd0;
  st.global.u32 [%rd1], 7;
  ret;
})";

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error{"driver error " + std::to_string(result)};
}

CUfunction start() {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, ptx));
  check(cuModuleGetFunction(&kernel, module, "mark"));
  return kernel;
}

void launch(CUfunction kernel, CUdeviceptr data, unsigned blocks) {
  void* arguments[] = {&data};
  check(cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));
}

/// Allocates 70 GiB, has a kernel write the first `kibibytes`, and reads one result back.
int first_result(unsigned kibibytes) {
  CUfunction kernel = start();
  CUdeviceptr data = 0;
  int value = 0;
  check(cuMemAlloc(&data, 70ULL << 30));
  launch(kernel, data, kibibytes);
  check(cuMemcpyDtoH(&value, data, sizeof value));
  return value == 7 ? 0 : 1;
}

void time_process(benchmark::State& state, std::string program, std::string argument) {
  char* arguments[] = {program.data(), argument.data(), nullptr};
  rusage usage{};
  for ([[maybe_unused]] auto iteration : state) {
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments, environ) == 0) {
      wait4(child, &status, 0, &usage);
    }
    if (status != 0) {
      state.SkipWithError("the child failed");
      break;
    }
  }
  state.counters["resident_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void empty_process(benchmark::State& state) { time_process(state, "true", ""); }

void process_touching_kibibytes(benchmark::State& state) {
  time_process(state, "/proc/self/exe", "--touch=" + std::to_string(state.range()));
}

void host_malloc_and_free(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    void* data = std::malloc(4096);
    benchmark::DoNotOptimize(data);
    std::free(data);
  }
}

void allocate_and_free(benchmark::State& state) {
  start();
  std::vector<CUdeviceptr> live(static_cast<std::size_t>(state.range(1)));
  for (CUdeviceptr& data : live) check(cuMemAlloc(&data, 4096));
  for ([[maybe_unused]] auto iteration : state) {
    CUdeviceptr data = 0;
    check(cuMemAlloc(&data, static_cast<std::size_t>(state.range(0))));
    check(cuMemFree(data));
  }
  for (const CUdeviceptr data : live) check(cuMemFree(data));
}

void launch_one_block(benchmark::State& state) {
  CUfunction kernel = start();
  CUdeviceptr data = 0;
  check(cuMemAlloc(&data, 1024));
  for ([[maybe_unused]] auto iteration : state) launch(kernel, data, 1);
  check(cuMemFree(data));
}

BENCHMARK(empty_process)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(process_touching_kibibytes)
    ->Arg(1)
    ->Arg(256 << 10)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(host_malloc_and_free);
BENCHMARK(allocate_and_free)
    ->ArgNames({"bytes", "live"})
    ->ArgsProduct({{4096, 64 << 20}, {0, 100'000}});
BENCHMARK(launch_one_block)->MeasureProcessCPUTime();

}  // namespace

int main(int argc, char** argv) {
  setenv("CUJIT_SIM_MEMORY", "80GiB", 1);
  const std::string first = argc > 1 ? argv[1] : "";
  if (first.starts_with("--touch=")) {
    return first_result(static_cast<unsigned>(std::stoul(first.substr(first.find('=') + 1))));
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
