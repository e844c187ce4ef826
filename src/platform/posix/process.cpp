#include "platform/process.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "platform/file.hpp"
#include "platform/posix/signal_block.hpp"

namespace cujit::platform {
namespace {

/// The number after `label` in a file; 0 if there is none, as for a limit of "max".
std::uint64_t number_in(const std::string& path, std::string_view label = "") {
  const std::string text = read_file(path).value_or("");
  const std::size_t found = text.find(label);
  if (found == std::string::npos) return 0;
  return static_cast<std::uint64_t>(
      std::max(std::strtoll(text.c_str() + found + label.size(), nullptr, 10), 0LL));
}

/// Calls `visit` with the folder of this process's control group, and of each one above it.
template <class Visit>
void for_each_control_group(Visit visit) {
  const std::string groups = read_file("/proc/self/cgroup").value_or("");
  const std::size_t found = groups.find("0::/");
  std::string group = found == std::string::npos
                          ? "/"
                          : groups.substr(found + 3, groups.find('\n', found) - found - 3);
  for (; group.size() > 1; group = parent_path(group)) visit("/sys/fs/cgroup" + group);
  visit("/sys/fs/cgroup");
}

}  // namespace

int process_id() { return getpid(); }

unsigned usable_cores() {
  cpu_set_t allowed;
  std::uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? static_cast<unsigned>(CPU_COUNT(&allowed))
                            : std::thread::hardware_concurrency();
  for_each_control_group([&](const std::string& group) {
    const std::uint64_t quota = number_in(group + "/cpu.max");
    const std::uint64_t period = number_in(group + "/cpu.max", " ");
    if (quota != 0 && period != 0) cores = std::min(cores, (quota + period - 1) / period);
  });
  return static_cast<unsigned>(std::max<std::uint64_t>(cores, 1));
}

std::optional<std::uint64_t> available_memory() {
  std::uint64_t bytes = 1024 * number_in("/proc/meminfo", "MemAvailable:");
  if (bytes == 0) return std::nullopt;
  for_each_control_group([&](const std::string& group) {
    const std::uint64_t limit = number_in(group + "/memory.max");
    if (limit == 0) return;
    bytes = std::min(bytes, limit - std::min(limit, number_in(group + "/memory.stat", "anon ")));
  });
  return bytes;
}

bool change_folder(const std::string& path) { return chdir(path.c_str()) == 0; }

// `exit` starts by destroying its thread's objects.
void call_first_at_exit(void (*handler)()) {
  struct Last {
    void (*handler)();
    ~Last() { handler(); }
  };
  if (syscall(SYS_gettid) != getpid()) return;
  thread_local const Last last{handler};
}

bool start_background_thread(detail::Function<void()> body) {
  const SignalBlock block;
  try {
    std::thread{std::move(body)}.detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace cujit::platform
