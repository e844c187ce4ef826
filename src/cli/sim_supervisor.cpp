#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <stdexcept>
#include <system_error>
#include <thread>

#include <map>
#include "cli/sim_process.hpp"
#include "sim/report/count_records.hpp"
#include "sim/report/output.hpp"
#include "sim/report/report.hpp"

namespace cujit::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Processes whose parents have ended are this one's children, so this reaches all in the end.
void kill_descendants() {
  const std::string list = fmt::format("/proc/self/task/{}/children", getpid());
  for (bool has_any = true; has_any;) {
    std::ifstream children{list};
    has_any = false;
    for (pid_t child = 0; children >> child; has_any = true) {
      if (kill(child, SIGKILL) != 0) return;
      waitpid(child, nullptr, 0);
    }
  }
}

/// The processes that use devices end by themselves, once they have said where their threads stand.
int end_overdue(pid_t child, sim::Ledger& ledger, const sim::Config& config) {
  std::fprintf(stderr, "cujit sim: %s\n", sim::timed_out_line(config).c_str());
  const auto is_in_use = [&] {
    return std::ranges::any_of(std::views::iota(0, config.devices),
                               [&](int device) { return !ledger.holders(device).empty(); });
  };
  for (const auto end = Clock::now() + std::chrono::seconds{3};
       is_in_use() && Clock::now() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  if (waitpid(child, nullptr, WNOHANG) == 0) kill(child, SIGKILL);
  kill_descendants();
  return W_EXITCODE(sim::timed_out_status, 0);
}

/// Runs `command` as a child, passes signals on to it, and returns its wait status. Those signals
/// stay blocked, so that none cuts the report short.
int run_to_end(const std::vector<std::string>& command, sim::Ledger& ledger,
               const sim::Config& config) {
  if (config.timeout) prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t handled;
  sigset_t inherited;
  sigemptyset(&handled);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                           SIGPIPE, SIGABRT, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGIO, SIGPWR}) {
    sigaddset(&handled, number);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) sigaddset(&handled, number);
  sigprocmask(SIG_BLOCK, &handled, &inherited);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0)
    throw std::system_error{errno, std::generic_category(), "cannot start the command"};
  if (child == 0) {
    // SIGKILL cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    become(command);
  }
  // A pipe must end when the command closes it.
  close(STDIN_FILENO);
  const std::chrono::duration<double> limit = config.timeout.value_or(std::chrono::years{100});
  for (;;) {
    int status = 0;
    pid_t ended = 0;
    while (ended != child && (ended = waitpid(-1, &status, WNOHANG)) > 0) {
    }
    const std::int64_t left =
        std::chrono::duration_cast<std::chrono::nanoseconds>(limit).count() - ledger.now();
    if (left <= 0) return end_overdue(child, ledger, config);
    if (ended == child) return status;
    siginfo_t sender{};
    const timespec longest{left / 1'000'000'000, left % 1'000'000'000};
    const int number = sigtimedwait(&handled, &sender, &longest);
    // A terminal signals the whole process group, but on a hang-up only the session's leader.
    const bool has_it = sender.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (number > 0 && number != SIGCHLD && !has_it) kill(child, number);
  }
}

/// Dies as the command did, so that a shell or CTest sees the same.
[[noreturn]] void die_of(int number) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  std::_Exit(128 + number);
}

void check_output(const char* flag, const std::string& path) try {
  if (!path.empty()) sim::check_writable(path);
} catch (const std::system_error& error) {
  throw std::invalid_argument{
      fmt::format("{} must be a file in a writable folder: {}", flag, error.what())};
}

void check_outputs(const sim::Config& config) {
  namespace fs = std::filesystem;
  const std::pair<const char*, const std::string&> outputs[] = {
      {"--report", config.report_file},
      {"--trace", config.trace_file},
      {"--coverage", config.coverage_file}};
  std::map<fs::path, const char*> flags;
  for (const auto& [flag, path] : outputs) {
    check_output(flag, path);
    std::error_code error;
    if (path.empty() || fs::is_other(path, error)) continue;
    const auto [earlier, is_new] = flags.emplace(fs::weakly_canonical(path, error), flag);
    if (!error && !is_new) {
      throw std::invalid_argument{
          fmt::format("{} and {} must be different files", earlier->second, flag)};
    }
  }
}

/// The files and the budgets are this process's business, not that of a `cujit sim` inside the
/// command. That one only counts, and passes its counts on.
void keep_outputs_from_command(const sim::Config& config) {
  unsetenv("CUJIT_SIM_REPORT");
  unsetenv("CUJIT_SIM_TRACE");
  unsetenv("CUJIT_SIM_BUDGET");
  if (config.has_counters) setenv("CUJIT_SIM_COUNTERS", "1", 1);
  if (!config.coverage_file.empty()) setenv("CUJIT_SIM_COVERAGE", "/dev/null", 1);
}

}  // namespace

void supervise(const std::vector<std::string>& command, const sim::Config& config) {
  check_outputs(config);
  const char* const address = std::getenv(sim::Ledger::variable);
  const auto outer = address != nullptr && config.counts() ? sim::Ledger::join(address) : nullptr;
  const auto ledger = sim::Ledger::create(!config.trace_file.empty(), config.counts());
  setenv(sim::Ledger::variable, ledger->address().c_str(), 1);
  keep_outputs_from_command(config);

  const int status = run_to_end(command, *ledger, config);
  if (outer && outer->has_counts()) sim::pass_counts_on(*ledger, *outer);
  sim::enforce_budgets(*ledger, config);
  const bool written = sim::write_outputs(*ledger, config, status);
  for (const std::string& line : sim::summary_lines(*ledger, config)) {
    std::fprintf(stderr, "cujit sim: %s\n", line.c_str());
  }
  if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
  const bool failed = !sim::has_passed(*ledger, config) || !written;
  std::exit(WEXITSTATUS(status) == 0 && failed ? 1 : WEXITSTATUS(status));
}

}  // namespace cujit::cli
