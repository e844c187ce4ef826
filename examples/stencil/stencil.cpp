// Lets heat spread over a plate. A hundred small steps are captured once as a graph and replayed,
// which saves the cost of launching each.
//
//   stencil [CELLS_ALONG_AN_EDGE]

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <cujit/cujit.hpp>
#include <cujit/graph.hpp>

// The plate's size is a define, so the compiler folds it into every index.
constexpr auto source = R"(
  __global__ void step(const float* from, float* to) {
    int x = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    int y = 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= N - 1 || y >= N - 1) return;
    int i = y * N + x;
    to[i] = 0.25f * (from[i - 1] + from[i + 1] + from[i - N] + from[i + N]);
  })";

constexpr int steps_in_graph = 100;  // Even, so that a replay ends in the buffer where it began.
constexpr int replays = 5;

/// Cold, but for the top edge. The edges keep their temperatures.
std::vector<float> first_plate(std::size_t n) {
  std::vector<float> plate(n, 100);
  plate.resize(n * n);
  return plate;
}

std::vector<float> solve_on_host(std::size_t n) {
  std::vector<float> from = first_plate(n), to = from;
  for (int step = 0; step < steps_in_graph * replays; ++step, std::swap(from, to)) {
    for (std::size_t y = 1; y < n - 1; ++y) {
      for (std::size_t i = y * n + 1; i < y * n + n - 1; ++i) {
        to[i] = 0.25f * (from[i - 1] + from[i + 1] + from[i - n] + from[i + n]);
      }
    }
  }
  return from;
}

int main(int argc, char** argv) try {
  const std::size_t n = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 66;
  if (n < 3 || n > 8192) throw std::invalid_argument{"an edge must have 3 to 8192 cells"};

  const cujit::Device device{0};
  const cujit::Stream stream{device};
  const auto step = cujit::Program{source}.kernel(device, "step", {.defines = {{"N", n}}});
  const auto inside = cujit::cover({n - 2, n - 2}, {16, 8});
  const auto plate = stream.upload(first_plate(n)), spare = stream.upload(first_plate(n));

  const auto steps = cujit::Graph::capture(stream, [&] {
    for (int i = 0; i < steps_in_graph; i += 2) {
      stream.launch(step, inside, plate, spare);
      stream.launch(step, inside, spare, plate);
    }
  });
  for (int i = 0; i < replays; ++i) stream.launch(steps);

  const std::vector<float> result = stream.download(plate), expected = solve_on_host(n);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (std::abs(result[i] - expected[i]) < 1e-3f) continue;
    fmt::print(stderr, "cell {} is {}, but the host gives {}\n", i, result[i], expected[i]);
    return 1;
  }
  fmt::print("After {} replays of {} steps the centre is at {:.3f} degrees, as on the host.\n",
             replays, steps.node_count(), result[n / 2 * n + n / 2]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
