// cujit sim [--check all] -- sim_scaling_bench [CASE...]
// The CPU time of each phase at a size and at ten times that. Linear cost is a ratio of 10.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include <cujit/conditional.hpp>
#include <cujit/cujit.hpp>
#include <cujit/format.hpp>
#include <cujit/graph.hpp>

namespace {

/// The least time of each phase so far, in memory that the measuring processes share.
struct Times {
  std::array<const char*, 8> names;
  std::array<double, 8> seconds;
};

constexpr cujit::LaunchConfig single{.grid = 1, .block = 1};

struct Bench {
  explicit Bench(Times& results) : times{results} { stream.synchronize(); }

  /// Ends a phase, once its work is done.
  void lap(const char* name) {
    const double spent = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    times.seconds[phase] = times.names[phase] ? std::min(times.seconds[phase], spent) : spent;
    times.names[phase++] = name;
    start = std::clock();
  }
  void run_twice(const cujit::Graph& graph) {
    for (const char* name : {"run", "run again"}) {
      stream.launch(graph);
      stream.synchronize();
      lap(name);
    }
  }

  Times& times;
  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const cujit::Program program{R"(
    __global__ void bump(int* x) { ++*x; }
    __global__ void until(cudaGraphConditionalHandle again, int* x, int end) {
      cudaGraphSetConditional(again, ++*x < end);
    })"};
  const cujit::Kernel bump = program.kernel(device, "bump");
  const cujit::Kernel until = program.kernel(device, "until");
  const cujit::DevicePtr<int> counters = stream.upload(std::vector<int>(100'000));
  std::size_t phase = 0;
  std::clock_t start = 0;
};

void allocations(Bench& b, std::size_t n) {
  std::vector<cujit::DevicePtr<int>> held;
  while (held.size() < n) held.push_back(b.stream.alloc<int>(8));
  b.lap("allocate");
  for (const auto& each : held) b.stream.fill(each, 1);
  b.stream.synchronize();
  b.lap("fill");
}

void streams(Bench& b, std::size_t n) {
  std::vector<cujit::Stream> all;
  while (all.size() < n) all.emplace_back(b.device);
  b.lap("create");
  for (const char* name : {"run", "run again"}) {
    for (std::size_t i = 0; i < n; ++i) all[i].launch(b.bump, single, b.counters.subspan(i, 1));
    for (const auto& each : all) each.synchronize();
    b.lap(name);
  }
}

void captured(Bench& b, std::size_t n) {
  const auto work = [&] {
    for (std::size_t i = 0; i < n; ++i) b.stream.launch(b.bump, single, b.counters);
  };
  auto graph = cujit::Graph::capture(b.stream, work);
  b.lap("capture");
  b.run_twice(graph);
  graph.update(b.stream, work);
  b.lap("update");
}

/// Nodes with no order between them, and one that follows them all.
void fan(Bench& b, std::size_t n) {
  cujit::GraphBuilder builder{b.device};
  cujit::GraphBuilder::After all;
  for (std::size_t i = 0; i < n; ++i)
    all.push_back(builder.launch({}, b.bump, single, b.counters.subspan(i, 1)));
  builder.fill(all, b.counters.subspan(0, n), 0);
  b.lap("add");
  const auto graph = builder.build();
  b.lap("build");
  b.run_twice(graph);
}

void loop(Bench& b, std::size_t n) {
  const auto graph = cujit::Graph::capture(b.stream, [&] {
    b.stream.fill(b.counters.subspan(0, 1), 0);
    const cujit::Condition again{b.stream, 1};
    again.run_while(b.stream, [&](const cujit::Stream& body) {
      body.launch(b.until, single, again, b.counters, static_cast<int>(n));
    });
  });
  b.start = std::clock();
  b.run_twice(graph);
}

/// A kernel for each variable.
void module(Bench& b, std::size_t n) {
  std::string text = ".version 8.0\n.target sm_75\n.address_size 64\n";
  for (std::size_t i = 0; i < n; ++i) {
    text += fmt::format(
        ".global .u32 v{0};\n.visible .entry k{0}() {{ st.global.u32 [v{0}], 1; ret; }}\n", i);
  }
  b.start = std::clock();
  const auto loaded = cujit::Module::from_bytes(b.device, text);
  b.lap("load");
  for (std::size_t i = 0; i < n; ++i) b.stream.launch(loaded.kernel(fmt::format("k{}", i)), single);
  b.stream.synchronize();
  b.lap("launch each");
}

struct Case {
  std::string_view name;
  void (*run)(Bench&, std::size_t);
  std::size_t size;
};
constexpr Case cases[] = {{"allocations", allocations, 5000},
                          {"streams", streams, 500},
                          {"captured", captured, 5000},
                          {"fan", fan, 5000},
                          {"loop", loop, 5000},
                          {"module", module, 2000}};

/// In a process of its own, so that each measurement starts from an empty heap.
bool measure(const Case& test, std::size_t size, Times& times) {
  std::fflush(stdout);
  if (fork() == 0) {
    Bench bench{times};
    bench.start = std::clock();
    test.run(bench, size);
    bench.stream.synchronize();
    bench.lap("destroy");
    _exit(0);
  }
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  for (const Case& test : cases) {
    if (argc > 1 && std::find(argv + 1, argv + argc, test.name) == argv + argc) continue;
    auto* times = static_cast<Times*>(mmap(nullptr, 2 * sizeof(Times), PROT_READ | PROT_WRITE,
                                           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    for (int round = 0; round < 3; ++round) {
      if (!measure(test, test.size, times[0]) || !measure(test, 10 * test.size, times[1])) return 1;
    }
    for (std::size_t i = 0; times->names[i] != nullptr; ++i) {
      fmt::print("{:12} {:12} {:6}: {:8.1f} ms, ten times that: {:8.1f} ms, ratio {:.1f}\n",
                 test.name, times->names[i], test.size, 1e3 * times[0].seconds[i],
                 1e3 * times[1].seconds[i], times[1].seconds[i] / times[0].seconds[i]);
    }
  }
}
