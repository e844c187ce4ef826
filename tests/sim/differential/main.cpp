// Runs generated kernels on whichever driver is loaded, and records or checks their results.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cujit/program.hpp>
#include <span>

#include "cases/groups.hpp"

#include "driver.hpp"
#include "ptx_writer.hpp"
#include "results.hpp"

namespace cujit::differential {
namespace {

struct Options {
  std::vector<std::string> groups;
  std::string filter;
  std::filesystem::path results = CUJIT_DIFFERENTIAL_DIR "/results";
  std::filesystem::path kernels = CUJIT_DIFFERENTIAL_DIR "/kernels";
  std::filesystem::path dump;
  std::string target = "90";
  bool debug = false;
  bool record = false;
  bool odd_float_mode = false;
  bool print_ptx = false;
  std::size_t examples = 4;
  unsigned scale = 1;
};

std::string module_text(const Group& group, std::span<const Case> cases, const Options& options) {
  if (group.source_file.empty()) {
    return write_module(cases, group.target.empty() ? options.target : group.target, group.version);
  }
  CompileOptions compile{.arch = Arch::parse("sm_" + options.target), .output = Output::ptx};
  // Without --fmad=false, ptxas would be free to fuse products into sums.
  compile.flags = {"--fmad=false", "--device-int128", "-default-device"};
  if (options.debug) compile.flags.emplace_back("-G");
  const auto program = Program::from_file((options.kernels / group.source_file).string());
  return std::string{program.compile(compile).ptx()};
}

void report(const Case& test, std::string_view problem) {
  fmt::print("FAILED {}: {}\n", test.name, problem);
  std::fflush(stdout);
}

/// Adds the outputs of the cases that run, and reports the others.
void run_cases(const Driver& driver, const Group& group, std::span<const Case> cases,
               const Options& options, Results& outputs) {
  constexpr std::size_t cases_per_module = 64;
  const bool generated = group.source_file.empty();
  const auto run_halves = [&] {
    run_cases(driver, group, cases.first(cases.size() / 2), options, outputs);
    run_cases(driver, group, cases.subspan(cases.size() / 2), options, outputs);
  };
  if (generated && cases.size() > cases_per_module) return run_halves();

  Driver::Module module;
  try {
    module = driver.load(module_text(group, cases, options));
  } catch (const std::runtime_error& error) {
    if (generated && cases.size() > 1) return run_halves();
    return report(cases.front(), error.what());
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& test = cases[i];
    try {
      outputs[test.name] =
          driver.run(module, generated ? kernel_name(i) : test.body, test, !generated);
    } catch (const std::runtime_error& error) {
      report(test, error.what());
    }
  }
}

std::size_t count_agreeing(const Group& group, const Results& expected, const Results& outputs,
                           std::size_t examples) {
  return static_cast<std::size_t>(std::ranges::count_if(group.cases, [&](const Case& test) {
    if (!outputs.contains(test.name)) return false;
    const std::string problem =
        expected.contains(test.name)
            ? describe_mismatch(test, expected.at(test.name), outputs.at(test.name), examples)
            : "no result is recorded";
    if (!problem.empty()) report(test, problem);
    return problem.empty();
  }));
}

Results compact(const Group& group, Results outputs) {
  for (const Case& test : group.cases) {
    const auto found = outputs.find(test.name);
    if (found != outputs.end() && !test.tolerance) found->second = hash_of(found->second);
  }
  return outputs;
}

bool run_group(const Driver& driver, std::string_view name, const Group& group,
               const Options& options) {
  Results outputs;
  run_cases(driver, group, group.cases, options, outputs);
  const auto file = fmt::format("{}.txt", name);
  if (!options.dump.empty()) write_results(options.dump / file, outputs, driver.device_name());

  std::size_t good = outputs.size();
  if (options.record) {
    Results results = compact(group, outputs);
    if (!options.filter.empty()) results.merge(read_results(options.results / file));
    write_results(options.results / file, results, driver.device_name());
  } else {
    good = count_agreeing(group, read_results(options.results / file), outputs, options.examples);
  }
  fmt::print("{}: {} of {} cases {}\n", name, good, group.cases.size(),
             options.record ? "recorded" : "agree");
  return good == group.cases.size();
}

bool run(const Options& options) {
  std::optional<Driver> driver;
  bool passed = true;
  bool any = false;
  for (const auto& [name, add_cases] : all_groups) {
    if (!options.groups.empty() && std::ranges::count(options.groups, name) == 0) continue;
    Group group;
    add_cases(group);
    std::erase_if(group.cases, [&](const Case& test) {
      return test.name.find(options.filter) == std::string::npos;
    });
    if (group.cases.empty()) continue;
    any = true;
    for (Case& test : group.cases) {
      if (test.threads > max_block || test.tolerance) test.threads *= options.scale;
    }
    if (options.print_ptx) {
      fmt::print("{}", module_text(group, group.cases, options));
    } else {
      if (!driver) driver.emplace(options.odd_float_mode);
      passed &= run_group(*driver, name, group, options);
    }
  }
  if (!any) throw std::runtime_error("no case matches the filter");
  return passed;
}

}  // namespace
}  // namespace cujit::differential

int main(int argc, char** argv) {
  using namespace cujit::differential;
  std::vector<std::string> names;
  for (const GroupEntry& group : all_groups) names.emplace_back(group.name);

  Options options;
  CLI::App app{"Compares the loaded CUDA driver's results with those recorded on a GPU"};
  app.add_option("groups", options.groups, "Default: all")->check(CLI::IsMember(names));
  app.add_option("--filter", options.filter, "Only cases whose name has this text");
  app.add_option("--results", options.results, "The folder of recorded results, or of a dump");
  app.add_option("--kernels", options.kernels, "The folder of CUDA C++ sources");
  app.add_option("--dump", options.dump, "Also write every output to this folder");
  app.add_option("--target", options.target, "The PTX target, such as 75 or 120a");
  app.add_flag("--debug", options.debug, "Compile the CUDA C++ groups with -G");
  app.add_option("--examples", options.examples, "Mismatches to print for each case");
  app.add_flag("--record", options.record, "Write the results instead");
  app.add_option("--scale", options.scale,
                 "Try this many times the operands; needs its own results")
      ->check(CLI::IsMember({1, 2, 4, 8, 16, 32}));
  app.add_flag("--odd-float-mode", options.odd_float_mode,
               "Call the driver with the host rounding upward and flushing subnormals");
  app.add_flag("--print-ptx", options.print_ptx, "Print the kernels instead of running them");
  CLI11_PARSE(app, argc, argv);

  try {
    return run(options) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
