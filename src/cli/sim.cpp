#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/sim_loader.hpp"
#include "cli/sim_process.hpp"
#include "platform/environment.hpp"
#include "sim/config/config.hpp"
#include "sim/config/names.hpp"
#include "sim/origin/saved_sources.hpp"
#include "sim/origin/store.hpp"
#include "sim/report/output.hpp"
#include "sim/support/words.hpp"

namespace cujit::cli {
namespace {

namespace fs = std::filesystem;

/// A flag that sets one of the simulator's variables. With no value name, it is a switch.
struct Flag {
  const char* name;
  const char* variable;
  const char* value_name;
  const char* help;
};

constexpr Flag flags[] = {
    {"--devices", "CUJIT_SIM_DEVICES", "N", "How many devices (default 2)"},
    {"--profile", "CUJIT_SIM_PROFILE", "NAME|FILE",
     "The kind of device: a JSON file such as `cujit info --json` prints, or one of"},
    {"--memory", "CUJIT_SIM_MEMORY", "SIZE", "Each device's memory, such as 16GiB"},
    {"--threads", "CUJIT_SIM_THREADS", "N", "Threads that run blocks (default: one a core)"},
    {"--engine", "CUJIT_SIM_ENGINE", "NAME",
     "auto (compiles the kernels that prove hot), interpreter or native"},
    {"--fail", "CUJIT_SIM_FAIL", "RULES",
     "Make calls fail, such as cuLaunchKernelEx:2; --log-calls shows their names"},
    {"--ptx", "CUJIT_SIM_PTX", "FILE",
     "PTX for a program built with nvcc -cudart shared; give it once for each file"},
    {"--check", "CUJIT_SIM_CHECK", "LIST", "Find bugs, with checks separated by commas"},
    {"--suppress", "CUJIT_SIM_SUPPRESS", "FILE",
     "Known findings to leave out, as CHECK:PATTERN lines"},
    {"--seed", "CUJIT_SIM_SEED", "N", "Run each block's warps in another order"},
    {"--report", "CUJIT_SIM_REPORT", "FILE", "Write a JSON report of memory, copies and launches"},
    {"--trace", "CUJIT_SIM_TRACE", "FILE", "Write a timeline that Perfetto opens"},
    {"--coverage", "CUJIT_SIM_COVERAGE", "FILE",
     "Write the kernels' coverage of lines, functions and branches, in lcov's format"},
    {"--counters", "CUJIT_SIM_COUNTERS", nullptr,
     "Count each kernel's instructions, divergence, sectors, bank conflicts and atomics"},
    {"--budget", "CUJIT_SIM_BUDGET", "RULE",
     "Fail if a counter is too high, as in transpose:bank_conflicts=0; may be repeated"},
    {"--timeout", "CUJIT_SIM_TIMEOUT", "SECONDS",
     "End a run that takes longer, and say where its threads stand"},
    {"--skip-missing", "CUJIT_SIM_SKIP_MISSING", nullptr,
     "Skip kernels that have no PTX, to size a program's memory"},
    {"--strict", "CUJIT_SIM_STRICT", nullptr, "Never skip a kernel, whatever the variables say"},
    {"--allow-faults", "CUJIT_SIM_ALLOW_FAULTS", nullptr,
     "Leave the exit status to a program that faults on purpose"},
    {"--log-calls", "CUJIT_SIM_LOG_CALLS", nullptr, "Print every call on stderr"},
};

/// Every process reads these for itself, perhaps from another folder.
void export_ptx_files(const CLI::App& app) {
  std::string list;
  for (const std::string& file : app.get_option("--ptx")->results()) {
    if (!fs::is_regular_file(file) || fs::canonical(file).string().find(':') != std::string::npos) {
      throw std::invalid_argument{fmt::format(
          "--ptx '{}' must be a file made by `nvcc -ptx`, with no colon in its path", file)};
    }
    list += (list.empty() ? "" : ":") + fs::canonical(file).string();
  }
  if (!list.empty()) setenv("CUJIT_SIM_PTX", list.c_str(), 1);
}

/// For a flag whose values add up.
void export_all(const CLI::App& app, const char* flag, const char* variable,
                std::string_view separator) {
  if (app.count(flag) < 2) return;
  const auto& values = app.get_option(flag)->results();
  setenv(variable, fmt::format("{}", fmt::join(values, separator)).c_str(), 1);
}

sim::Config export_settings(const CLI::App& app) {
  if (app.count("--skip-missing") != 0) unsetenv("CUJIT_SIM_STRICT");
  for (const Flag& flag : flags) {
    const CLI::Option& option = *app.get_option(flag.name);
    if (option.count() == 0) continue;
    const std::string value = flag.value_name != nullptr ? option.results().back() : "1";
    if (value.empty()) {
      throw std::invalid_argument{fmt::format("{} is empty. {}", flag.name, flag.help)};
    }
    setenv(flag.variable, value.c_str(), 1);
  }
  export_ptx_files(app);
  export_all(app, "--check", "CUJIT_SIM_CHECK", ",");
  export_all(app, "--budget", "CUJIT_SIM_BUDGET", ";");
  sim::Config config = sim::Config::from_environment();

  // The command reads the profile for itself, perhaps from another folder.
  const auto profile = platform::environment("CUJIT_SIM_PROFILE");
  if (profile && !sim::is_built_in_profile(*profile)) {
    if (!fs::is_regular_file(*profile)) {
      throw std::invalid_argument{fmt::format(
          "--profile '{}' must be a regular file, because every process reads it", *profile)};
    }
    setenv("CUJIT_SIM_PROFILE", fs::canonical(*profile).c_str(), 1);
  }
  return config;
}

/// Every process finds these for itself, perhaps from another folder or with another home.
void export_paths(const sim::Config& config) {
  if (const auto file = platform::environment("CUJIT_SIM_SUPPRESS")) {
    setenv("CUJIT_SIM_SUPPRESS", fs::absolute(*file).c_str(), 1);
  }
  setenv(sim::OriginStore::variable, sim::OriginStore::chosen_folder().c_str(), 1);
  if (const auto folder = platform::environment(sim::SavedSources::variable)) {
    setenv(sim::SavedSources::variable, fs::absolute(*folder).c_str(), 1);
  } else if (!config.coverage_file.empty()) {
    // Beside the file, so that the two are kept or thrown away together.
    const fs::path file = config.coverage_file;
    const fs::path home =
        file.string().starts_with("/dev/") ? fs::current_path() : file.parent_path();
    setenv(sim::SavedSources::variable, (home / "cujit-sources").lexically_normal().c_str(), 1);
  }
}

void ask_for_source_lines() {
  const std::string others = platform::environment("CUJIT_FLAGS").value_or("");
  for (const std::string& flag : sim::split_words(others)) {
    if (flag.ends_with("-lineinfo") || flag == "-G" || flag == "--device-debug") return;
  }
  setenv("CUJIT_FLAGS", (others.empty() ? "-lineinfo" : others + " -lineinfo").c_str(), 1);
}

void announce(const sim::Config& config) {
  const sim::Profile& profile = config.profile;
  fmt::print(stderr, "cujit sim: running on {} simulated device{} ({}, sm_{}{}, {})\n",
             config.devices, config.devices == 1 ? "" : "s", profile.name,
             profile.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR],
             profile.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR],
             sim::readable_size(profile.total_memory));
}

/// Cuts off the command, whose words CLI11 would read as options, lists and subcommands.
std::vector<std::string> take_command(int& argc, char** argv) {
  if (argc < 2 || std::string_view{argv[1]} != "sim") return {};
  int end = 2;
  for (; end < argc && argv[end][0] == '-' && std::string_view{argv[end]} != "--"; ++end) {
    const auto* flag = std::ranges::find(flags, std::string_view{argv[end]}, &Flag::name);
    const bool takes_value = flag != std::end(flags) && flag->value_name != nullptr;
    if (takes_value && end + 1 < argc && std::string_view{argv[end + 1]} != "--") ++end;
  }
  const int first = end < argc && std::string_view{argv[end]} == "--" ? end + 1 : end;
  std::vector<std::string> command(argv + first, argv + argc);
  argc = end;
  return command;
}

}  // namespace

void add_sim(CLI::App& app, int& argc, char** argv) {
  CLI::App* sub = app.add_subcommand("sim", "Run a command on simulated GPUs");
  for (const Flag& flag : flags) {
    if (flag.value_name != nullptr) {
      sub->add_option(flag.name, flag.help)->type_name(flag.value_name)->take_all();
    } else {
      sub->add_flag(flag.name)->description(flag.help)->disable_flag_override();
    }
  }
  CLI::Option* profile = sub->get_option("--profile");
  profile->description(profile->get_description() + " " + sim::built_in_profile_names());
  CLI::Option* checks = sub->get_option("--check");
  checks->description(checks->get_description() + ": " + sim::check::accepted_checks());
  sub->get_option("--strict")->excludes("--skip-missing");
  sub->add_flag("--if-no-gpu")->description("Run the command on the real GPU if there is one");
  sub->footer("The command and its arguments come last, after --.");
  sub->callback([sub, command = take_command(argc, argv)] {
    if (command.empty())
      throw std::invalid_argument{"no command; use: cujit sim [OPTIONS] -- COMMAND..."};
    const sim::Config config = export_settings(*sub);
    if (sub->count("--if-no-gpu") == 0 || !has_gpu()) {
      redirect_libraries(command.front());
      if (config.engine == sim::Engine::native && !native_engine()) {
        throw std::invalid_argument{
            "--engine native needs a cujit that was built with LLVM 19 (llvm-19-dev)"};
      }
      export_paths(config);
      if (config.checks.checks != 0 || config.timeout || config.counts()) ask_for_source_lines();
      announce(config);
      supervise(command, config);
    }
    if (!config.report_file.empty() || !config.trace_file.empty()) {
      fmt::print(stderr, "cujit sim: running on the real GPU, so there is no report or trace\n");
    }
    if (config.checks.checks != 0) {
      fmt::print(stderr, "cujit sim: running on the real GPU, so nothing is checked\n");
    }
    if (config.counts()) {
      fmt::print(stderr, "cujit sim: running on the real GPU, so nothing is covered or counted\n");
    }
    if (!config.faults.empty()) {
      fmt::print(stderr, "cujit sim: running on the real GPU, so no call is made to fail\n");
    }
    if (config.timeout)
      fmt::print(stderr, "cujit sim: running on the real GPU, so there is no timeout\n");
    become(command);
  });
}

}  // namespace cujit::cli
