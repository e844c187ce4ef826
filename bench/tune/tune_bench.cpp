// Tunes 64 matmul variants cold, against compiling, checking and timing them in turn. Then times
// every variant at length, to see how far the pick is from the best.
//
//   tune_bench [N]

#include <algorithm>
#include <chrono>
#include <random>
#include <string>

#include <fmt/format.h>

#include <cujit/cujit.hpp>
#include <cujit/tune.hpp>

#include "matmul/matmul_problem.hpp"
#include "support.hpp"

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

struct Candidate {
  cujit::Variant variant;
  cujit::Kernel kernel;
  std::vector<float> times{};
};

struct Problem {
  /// Appends the times of `runs` runs.
  void time(Candidate& candidate, int runs) const {
    const cujit::LaunchConfig config = matmul_config(n, candidate.variant);
    std::vector<cujit::Event> marks;
    for (int run = 0; run <= runs; ++run) {
      stream.launch(candidate.kernel, config, a, b, c, n);  // The first is a warm-up.
      marks.emplace_back(stream.context()).record(stream);
    }
    for (std::size_t i = 1; i < marks.size(); ++i) {
      candidate.times.push_back(marks[i - 1].elapsed_ms(marks[i]));
    }
  }

  cujit::Tuned tune(const cujit::Program& program) const {
    stream.fill(c, 0.0f);
    return cujit::tune(stream, program,
                       {.kernel = "matmul",
                        .template_args = matmul_axes,
                        .config = [&](auto& v) { return matmul_config(n, v); },
                        .args = {a, b, c, n},
                        .expect = {{c, expected}}});
  }

  /// The loop that one would write without a tuner.
  std::vector<Candidate> try_in_turn(const cujit::Program& program,
                                     const std::vector<cujit::Trial>& trials) const {
    std::vector<Candidate> candidates;
    for (const cujit::Trial& trial : trials) {
      const cujit::Variant& v = trial.variant;
      const std::string name = cujit::template_name("matmul", v["ROWS"], v["COLS"], v["DEPTH"],
                                                    v["MY_ROWS"], v["MY_COLS"]);
      candidates.push_back({v, program.kernel(stream.context(), name)});
      stream.fill(c, 0.0f);
      time(candidates.back(), cujit::TuneOptions{}.repeats);
      if (stream.download(c) != expected) throw cujit::Error{name + " is wrong"};
    }
    return candidates;
  }

  std::size_t n;
  cujit::Stream stream{cujit::Device{0}};
  std::vector<float> expected = multiply_on_host(random_matrix(n, 1), random_matrix(n, 2), n);
  cujit::DevicePtr<float> a = stream.upload(random_matrix(n, 1));
  cujit::DevicePtr<float> b = stream.upload(random_matrix(n, 2));
  cujit::DevicePtr<float> c = stream.alloc<float>(n * n);
};

/// No cache, cujit's or NVRTC's, has seen it.
cujit::Program unseen_program() {
  return cujit::Program{
      fmt::format("__device__ unsigned salt = {}u;{}", std::random_device{}(), matmul_source)};
}

}  // namespace

int main(int argc, char** argv) try {
  const bench::ScratchCache cache;
  const bool is_simulated = cujit::Device{0}.is_simulated();
  const Problem problem{argc > 1 ? std::stoul(argv[1]) : is_simulated ? 32 : 1024};

  // The tuner goes first, so it pays for starting its workers and opening NVRTC.
  const cujit::Program program = unseen_program();
  auto start = Clock::now();
  const cujit::Tuned tuned = problem.tune(program);
  const double cold = seconds_since(start);
  start = Clock::now();
  const bool was_stored = problem.tune(program).from_cache;
  const double again = seconds_since(start);

  start = Clock::now();
  std::vector<Candidate> candidates = problem.try_in_turn(unseen_program(), tuned.trials);
  const double in_turn = seconds_since(start);

  for (Candidate& candidate : candidates) candidate.times.clear();
  for (int round = 0; round < (is_simulated ? 1 : 10); ++round) {
    for (Candidate& candidate : candidates) problem.time(candidate, is_simulated ? 1 : 10);
  }
  const auto ms = [](const Candidate& candidate) { return bench::median(candidate.times); };
  const Candidate& pick = candidates.front();
  const auto [best, worst] = std::ranges::minmax_element(candidates, {}, ms);

  fmt::print("{}\n{}, {} variants, n = {}\n", tuned.table(8), problem.stream.device().name(),
             candidates.size(), problem.n);
  fmt::print("in turn  {:8.3f} s\n", in_turn);
  fmt::print("tune     {:8.3f} s   {:.1f}x faster\n", cold, in_turn / cold);
  fmt::print("again    {:8.3f} s   {}\n", again, was_stored ? "from the cache" : "NOT STORED");
  const float best_ms = ms(*best);
  const auto report = [&](const char* label, const Candidate& candidate) {
    fmt::print("{:8} {:8.4f} ms  {:.3f}x  {}\n", label, ms(candidate), ms(candidate) / best_ms,
               candidate.variant.to_string());
  };
  report("best", *best);
  report("pick", pick);
  report("worst", *worst);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
