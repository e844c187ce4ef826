#include "sim/process/ending.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "sim/check/host/checker.hpp"
#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"
#include "sim/report/report.hpp"

namespace cujit::sim {
namespace {

using namespace machine;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds wait_at_exit{10};

const std::string* default_report_file = nullptr;

bool is_kernel(const Task* task) { return std::holds_alternative<KernelLaunch>(task->operation); }

/// Stops all work for good, and says where it stands. The kernels speak for themselves.
void halt(Machine& machine) {
  machine.scheduler.halt();
  for (const Task* task : machine.scheduler.under_way()) {
    const auto* value = std::get_if<ValueAccess>(&task->operation);
    if (value != nullptr && value->wait) {
      tell_user(
          fmt::format("a stream waits for the value {} at {:#x}", value->value, value->address));
    } else if (holds_any<HostCall, StreamCallback>(task->operation)) {
      tell_user("a stream waits for a host function, or for another process's event");
    }
  }
  for (const Device& device : machine.all_devices) *device.cancel = true;
  machine.scheduler.wait_until(Clock::now() + std::chrono::seconds{1}, [&] {
    return std::ranges::none_of(machine.scheduler.under_way(), is_kernel);
  });
}

void write_own_report() {
  if (!has_own_ledger()) return;
  Config config = Machine::get().config;
  if (config.report_file.empty() && default_report_file != nullptr)
    config.report_file = *default_report_file;
  enforce_budgets(ledger(), config);
  if (!write_outputs(ledger(), config, std::nullopt)) ledger().fail_run();
  for (const std::string& line : count_lines(ledger(), config)) tell_user(line);
  for (const std::string& line : unused_rule_lines(ledger(), config)) tell_user(line);
  for (const std::string& line : debt_lines(ledger(), config)) tell_user(line);
}

[[noreturn]] void end_now(int status) {
  // A thread that hangs may hold it.
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  _exit(status);
}

/// False if some of what is queued now is still unfinished at the deadline.
bool wait_for_queued_work(Scheduler& scheduler, Clock::time_point deadline) {
  return scheduler.wait_until(deadline, [&, queued = scheduler.queued_count()] {
    return scheduler.finished_count() >= queued;
  });
}

/// Not for a host function that calls exit, which would wait for itself, nor for a signal handler
/// that interrupted a call.
std::unique_lock<std::mutex> lock_for_exit() {
  return this_thread().in_callback ? std::unique_lock<std::mutex>{} : try_lock_machine();
}

Clock::time_point exit_deadline() {
  static const Clock::time_point deadline = Clock::now() + wait_at_exit;
  return deadline;
}

/// Work may use static objects that are older than the first cuInit, and so are still there.
void before_older_destructors() {
  if (!has_ledger()) return;
  Machine::get().exiting_thread = this_thread().id;
  if (const auto lock = lock_for_exit())
    wait_for_queued_work(Machine::get().scheduler, exit_deadline());
}

/// False if the lock cannot be had.
bool finish_queued_work(Machine& machine) {
  const auto lock = lock_for_exit();
  if (!lock) return this_thread().in_callback;
  machine.scheduler.close();
  // A destructor may just have told a kernel to end. With a timeout, that is the bound.
  const auto least = machine.config.timeout ? std::chrono::years{1} : std::chrono::seconds{1};
  if (wait_for_queued_work(machine.scheduler, std::max(exit_deadline(), Clock::now() + least)))
    return true;
  tell_user(
      fmt::format("work was still queued {} seconds after the program's exit. Synchronize before "
                  "exiting, or give it longer with --timeout",
                  wait_at_exit.count()));
  halt(machine);
  return true;
}

void at_the_very_end(int status, void* /*unused*/) {
  if (!has_ledger() || !Machine::get().config_error().empty()) return;
  const bool can_lock = finish_queued_work(Machine::get());
  if (can_lock) check::finish_checker();
  write_own_report();
  if (verdict(status) == status) return;
  std::fflush(nullptr);
  _exit(verdict(status));
}

/// A handler that is added now runs after all of the program's, and after its destructors and those
/// of its libraries, which may still queue work or free things.
[[gnu::destructor]] void finish_at_exit() { on_exit(at_the_very_end, nullptr); }

}  // namespace

MachineObserver& exit_observer() {
  struct Observer final : MachineObserver {
    void initializing() override {
      [[maybe_unused]] static const int once = std::atexit(before_older_destructors);
    }
  };
  static auto& only = *new Observer;
  return only;
}

void report_by_default(const char* file) {
  std::error_code error;
  default_report_file = new std::string{std::filesystem::current_path(error) / file};
}

int verdict(int status) {
  const bool succeeds = (status & 0xff) == 0;
  return succeeds && has_own_ledger() && !has_passed(ledger(), Machine::get().config) ? 1 : status;
}

void watch_the_time() {
  start_thread([] {
    Machine& machine = Machine::get();
    // A `cujit sim` speaks first.
    const auto end = *machine.config.timeout + std::chrono::milliseconds{50};
    std::this_thread::sleep_for(end - std::chrono::nanoseconds{ledger().now()});
    ledger().fail_run();
    if (has_own_ledger()) tell_user(timed_out_line(machine.config));
    {
      const std::lock_guard lock{machine.mutex};
      halt(machine);
    }
    write_own_report();
    end_now(timed_out_status);
  });
}

}  // namespace cujit::sim
