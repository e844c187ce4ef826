// Clusters, bulk copies and tensor copies: whole launches, whose results an H100 recorded.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "gpu.hpp"

namespace cujit::differential {
namespace {

struct Options {
  std::string group;
  std::string filter;
  std::filesystem::path results = CUJIT_DIFFERENTIAL_DIR "/results";
  std::filesystem::path kernels = CUJIT_DIFFERENTIAL_DIR "/kernels";
  std::filesystem::path dump;
  bool record = false;
};

const std::map<std::string, void (*)(Scenarios&)> groups{{"cluster", add_cluster_scenarios},
                                                         {"bulk", add_bulk_scenarios},
                                                         {"tensor", add_tensor_scenarios},
                                                         {"invalid", add_invalid_scenarios}};

/// A few words are kept as they are, so that error codes can be read.
Words compact(const Words& outputs) { return outputs.size() <= 32 ? outputs : hash_of(outputs); }

bool run_scenarios(const Scenarios& scenarios, const Options& options) {
  const std::string file = options.group + ".txt";
  Results expected = read_results(options.results / file);
  Results outputs;
  Gpu gpu{options.kernels};
  std::size_t good = 0;
  for (const auto& [name, scenario] : scenarios) {
    if (name.find(options.filter) == std::string::npos) continue;
    Words& got = outputs[name];
    try {
      got = scenario(gpu);
    } catch (const DriverError& error) {
      got = {error.result};
    }
    if (options.record) expected[name] = compact(got);
    if (expected[name] == compact(got)) {
      ++good;
    } else {
      fmt::print("FAILED {}: expected {:x}, got {:x}\n", name, fmt::join(expected[name], " "),
                 fmt::join(compact(got), " "));
    }
  }
  if (options.record) write_results(options.results / file, expected, gpu.name());
  if (!options.dump.empty()) write_results(options.dump / file, outputs, gpu.name());
  fmt::print("{}: {} of {} cases {}\n", options.group, good, outputs.size(),
             options.record ? "recorded" : "agree");
  return good == outputs.size() && good != 0;
}

bool run(const Options& options) {
  Scenarios scenarios;
  groups.at(options.group)(scenarios);
  if (options.record && options.filter.empty())
    write_results(options.results / (options.group + ".txt"), {}, {});
  if (options.group != "invalid") return run_scenarios(scenarios, options);
  bool passed = true;
  for (const auto& scenario : scenarios) {
    if (scenario.first.find(options.filter) == std::string::npos) continue;
    const pid_t child = fork();
    if (child == 0) return run_scenarios({scenario}, options);
    int status = 1;
    passed &= waitpid(child, &status, 0) == child && status == 0;
  }
  return passed;
}

}  // namespace
}  // namespace cujit::differential

int main(int argc, char** argv) {
  using namespace cujit::differential;
  Options options;
  CLI::App app{"Compares clusters and bulk copies with the results recorded on a GPU"};
  app.add_option("group", options.group)
      ->required()
      ->check(CLI::IsMember({"cluster", "bulk", "tensor", "invalid"}));
  app.add_option("--filter", options.filter, "Only cases whose name has this text");
  app.add_option("--results", options.results, "The folder of recorded results");
  app.add_option("--kernels", options.kernels, "The folder of CUDA C++ sources");
  app.add_option("--dump", options.dump, "Also write every output to this folder");
  app.add_flag("--record", options.record, "Write the results instead");
  CLI11_PARSE(app, argc, argv);
  try {
    return run(options) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 2;
}
