// What the simulator's memory accounting costs. Compare `allocate_and_free/live:100000` with
// `live:0`, and both with the host's allocator.

#include <benchmark/benchmark.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <vector>

#include "support.hpp"

namespace {

void report_failure(benchmark::State& state) {
  if (const cudaError_t error = cudaGetLastError()) state.SkipWithError(cudaGetErrorString(error));
}

// First, so that the process's size is that of a program which does nothing else.
void hold_70_gib_untouched(benchmark::State& state) {
  std::vector<void*> blocks(static_cast<size_t>(state.range(0)));
  for ([[maybe_unused]] auto step : state) {
    for (void*& block : blocks) cudaMalloc(&block, (size_t{70} << 30) / blocks.size());
    state.counters["resident_MiB"] = bench::resident_mebibytes();
    for (void* block : blocks) cudaFree(block);
  }
  report_failure(state);
}
BENCHMARK(hold_70_gib_untouched)->ArgName("blocks")->Arg(1)->Arg(35840)->Iterations(1);

void host_allocate_and_free(benchmark::State& state) {
  for ([[maybe_unused]] auto step : state) {
    void* block = std::malloc(4096);
    benchmark::DoNotOptimize(block);
    std::free(block);
  }
}
BENCHMARK(host_allocate_and_free);

void allocate_and_free(benchmark::State& state) {
  const auto bytes = static_cast<size_t>(state.range(1));
  std::vector<void*> live(static_cast<size_t>(state.range(0)));
  for (void*& block : live) cudaMalloc(&block, 4096);
  for ([[maybe_unused]] auto step : state) {
    void* block = nullptr;
    cudaMalloc(&block, bytes);
    cudaFree(block);
  }
  for (void* block : live) cudaFree(block);
  report_failure(state);
}
BENCHMARK(allocate_and_free)
    ->ArgNames({"live", "bytes"})
    ->ArgsProduct({{0, 100'000}, {4096, 64 << 20}});

void allocate_and_free_on_threads(benchmark::State& state) {
  size_t free_before = 0;
  size_t total = 0;
  cudaMemGetInfo(&free_before, &total);
  for ([[maybe_unused]] auto step : state) {
    void* block = nullptr;
    cudaMalloc(&block, 4096);
    cudaFree(block);
  }
  // All threads have left the loop here.
  size_t free_after = 0;
  cudaMemGetInfo(&free_after, &total);
  if (free_after != free_before) state.SkipWithError("the totals are off");
  report_failure(state);
}
BENCHMARK(allocate_and_free_on_threads)->Threads(16);

}  // namespace
