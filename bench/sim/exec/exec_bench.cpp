// Each simulated kernel runs in turn with the same work in scalar C++, and reports the ratio of
// their best times as `vs_scalar`. `native:0` is the interpreter.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <cujit/program.hpp>
#include <limits>

#include "platform/process.hpp"
#include "sim/exec/host_device.hpp"
#include "sim/exec/native_engine.hpp"

namespace cujit::sim::testing {
namespace {

const std::string& ptx() {
  static const std::string text{cujit::Program::from_file(KERNELS_FILE)
                                    .compile({.arch = Arch{8, 0}, .output = Output::ptx})
                                    .ptx()};
  return text;
}

NativeEngine* engine_of(const benchmark::State& state) {
  static NativeEngine engine{NATIVE_PLUGIN, NativeEngine::Policy::always,
                             [](const std::string& problem) { throw std::runtime_error{problem}; }};
  return state.range(0) != 0 ? &engine : nullptr;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }
double wall_seconds() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

struct Comparison {
  double baseline = std::numeric_limits<double>::max();
  double subject = std::numeric_limits<double>::max();
  std::uint64_t thread_instructions = 0;
};

template <class Baseline, class Subject>
Comparison compare(benchmark::State& state, double (*now)(), Baseline baseline, Subject subject) {
  Comparison best;
  for ([[maybe_unused]] const auto round : state) {
    const double start = now();
    baseline();
    benchmark::ClobberMemory();
    const double middle = now();
    const LaunchResult result = subject();
    const double elapsed = now() - middle;
    if (result.fault) state.SkipWithError(result.fault->to_string().c_str());
    state.SetIterationTime(elapsed);
    best = {std::min(best.baseline, middle - start), std::min(best.subject, elapsed),
            result.thread_instructions};
  }
  state.counters["thread_instructions/s"] =
      static_cast<double>(best.thread_instructions) / best.subject;
  return best;
}

template <class T>
void report_ratio(benchmark::State& state, const Comparison& best, std::span<T> simulated,
                  std::span<T> expected) {
  if (!std::ranges::equal(simulated, expected)) state.SkipWithError("the results differ");
  state.counters["vs_scalar"] = best.subject / best.baseline;
  state.counters["scalar_ms"] = best.baseline * 1e3;
}

/// Small whole numbers, whose sums are exact in any order.
std::span<float> filled(Simulation& simulation, std::size_t count) {
  const auto values = simulation.device.allocate<float>(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 7);
  return values;
}

struct Saxpy {
  static constexpr int n = 16 * 1024 * 1024;

  explicit Saxpy(unsigned threads) : simulation{ptx(), threads} {}
  LaunchResult run(NativeEngine* engine) {
    return simulation.run("saxpy", {.grid = {n / 256}, .block = {256}, .engine = engine}, 2.0F,
                          x.data(), y.data(), n);
  }

  Simulation simulation;
  std::span<float> x = filled(simulation, n);
  std::span<float> y = filled(simulation, n);
};

template <int Size>
struct Matmul {
  static constexpr int n = Size;

  explicit Matmul(unsigned threads) : simulation{ptx(), threads} {}
  LaunchResult run(NativeEngine* engine) {
    return simulation.run("matmul", {.grid = {n / 16, n / 16}, .block = {16, 16}, .engine = engine},
                          a.data(), b.data(), c.data(), n);
  }

  Simulation simulation;
  std::span<float> a = filled(simulation, n* n);
  std::span<float> b = filled(simulation, n* n);
  std::span<float> c = filled(simulation, n* n);
};

void saxpy(benchmark::State& state) {
  Saxpy job{1};
  const std::span<float> y = filled(job.simulation, Saxpy::n);
  const auto scalar = [y, x = job.x] {
    for (std::size_t i = 0; i < y.size(); ++i) y[i] += 2.0F * x[i];
  };
  report_ratio(state,
               compare(state, cpu_seconds, scalar, [&] { return job.run(engine_of(state)); }),
               job.y, y);
}

void tiled_matmul(benchmark::State& state) {
  constexpr std::size_t n = 512;
  Matmul<n> job{1};
  const std::span<float> c = filled(job.simulation, n * n);
  const auto scalar = [c, a = job.a, b = job.b] {
    for (std::size_t row = 0; row < n; ++row) {
      for (std::size_t column = 0; column < n; ++column) {
        float sum = 0;
        for (std::size_t k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
      }
    }
  };
  report_ratio(state,
               compare(state, cpu_seconds, scalar, [&] { return job.run(engine_of(state)); }),
               job.c, c);
}

void divergent_loop(benchmark::State& state) {
  constexpr unsigned n = 128 * 1024;
  Simulation simulation{ptx()};
  const auto steps = simulation.device.allocate<unsigned>(n);
  const auto expected = simulation.device.allocate<unsigned>(n);
  const auto scalar = [expected] {
    for (unsigned i = 0; i < n; ++i) {
      unsigned count = 0;
      for (std::uint64_t v = i + 1; v != 1; ++count) v = v % 2 != 0 ? 3 * v + 1 : v / 2;
      expected[i] = count;
    }
  };
  const auto simulated = [&] {
    return simulation.run(
        "collatz", {.grid = {n / 256}, .block = {256}, .engine = engine_of(state)}, steps.data());
  };
  report_ratio(state, compare(state, cpu_seconds, scalar, simulated), steps, expected);
}

struct Collatz {
  explicit Collatz(unsigned threads) : simulation{ptx(), threads} {}
  LaunchResult run(NativeEngine* engine) {
    return simulation.run("collatz", {.grid = {n / 256}, .block = {256}, .engine = engine},
                          steps.data());
  }

  static constexpr unsigned n = 2 * 1024 * 1024;
  Simulation simulation;
  std::span<unsigned> steps = simulation.device.allocate<unsigned>(n);
};

/// By the wall clock, so it needs idle cores.
template <class Job>
void all_cores(benchmark::State& state) {
  Job one{1};
  Job all{platform::usable_cores()};
  const Comparison best = compare(
      state, wall_seconds, [&] { one.run(engine_of(state)); },
      [&] { return all.run(engine_of(state)); });
  state.counters["threads"] = all.simulation.pool.threads();
  state.counters["speedup"] = best.baseline / best.subject;
}

/// On `state.range(0)` threads.
void spin_lock(benchmark::State& state) {
  constexpr int acquisitions = 16 * 128 * 20;
  Simulation simulation{ptx(), static_cast<unsigned>(state.range(0))};
  const auto words = simulation.device.allocate<int>(2);
  for ([[maybe_unused]] const auto round : state) {
    words[1] = 0;
    simulation.run("contend", {.grid = {16}, .block = {128}}, words.data(), &words[1], 20);
    if (words[1] != acquisitions) state.SkipWithError("the lock did not exclude");
  }
  state.SetItemsProcessed(state.iterations() * acquisitions);
}

/// A cooperative grid that fills the default device.
void grid_barrier(benchmark::State& state) {
  constexpr int barriers = 20;
  Simulation simulation{ptx(), static_cast<unsigned>(state.range(0))};
  const auto arrived = simulation.device.allocate<unsigned>(1);
  for ([[maybe_unused]] const auto round : state) {
    arrived[0] = 0;
    simulation.run("meet", {.grid = {864}, .block = {256}, .cooperative = true}, arrived.data(),
                   barriers);
  }
  state.SetItemsProcessed(state.iterations() * barriers);
}

void load_and_first_launch(benchmark::State& state) {
  const std::string& text = ptx();
  for ([[maybe_unused]] const auto round : state) {
    Simulation simulation{text};
    float* const x = filled(simulation, 256).data();
    benchmark::DoNotOptimize(simulation.run("saxpy", {.block = {256}}, 2.0F, x, x, 256));
  }
}

void in_turns(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("native")->DenseRange(0, 1)->UseManualTime()->Iterations(7)->Unit(
      benchmark::kMillisecond);
}

BENCHMARK(saxpy)->Apply(in_turns);
BENCHMARK(tiled_matmul)->Apply(in_turns);
BENCHMARK(divergent_loop)->Apply(in_turns);
BENCHMARK(all_cores<Saxpy>)->Apply(in_turns);
BENCHMARK(all_cores<Collatz>)->Apply(in_turns);
BENCHMARK(all_cores<Matmul<2048>>)
    ->ArgName("native")
    ->Arg(1)
    ->UseManualTime()
    ->Iterations(3)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(spin_lock)->DenseRange(1, 2)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(grid_barrier)->DenseRange(1, 2)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(load_and_first_launch)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace cujit::sim::testing
