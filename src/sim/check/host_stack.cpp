#include "sim/check/host_stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <sstream>

namespace cujit::sim::check {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_places = 3;

struct Call {
  std::string function;
  std::string place;
};

/// Empty if there is no addr2line.
std::string ask_addr2line(std::string object, std::uintptr_t offset) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<std::string, 4> words{"addr2line", "-ife", std::move(object),
                                   fmt::format("{:#x}", offset)};
  std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(),
                                 words[3].data()};
  std::array<char*, 1> no_variables{};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string text;
  std::array<char, 1024> piece{};
  for (ssize_t size = 0; (size = read(ends[0], piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  close(ends[0]);
  if (error == 0) waitpid(child, nullptr, 0);
  return text;
}

bool is_simulator(const char* object) {
  static const fs::path& folder = *[] {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&ask_addr2line), &own);
    return new fs::path{fs::path{own.dli_fname}.parent_path().lexically_normal()};
  }();
  return *object != '\0' && fs::path{object}.parent_path().lexically_normal() == folder;
}

/// The calls at a return address, innermost first: several if they were inlined.
std::vector<Call> look_up(void* frame) {
  Dl_info info{};
  link_map* map = nullptr;
  if (dladdr1(frame, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return {};
  if (is_simulator(map->l_name)) return {};
  std::error_code error;
  const fs::path object =
      *map->l_name != '\0' ? map->l_name : fs::read_symlink("/proc/self/exe", error);
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(frame) - map->l_addr - 1;
  const std::string fallback = fmt::format("{}+{:#x}", object.filename().string(), offset);

  std::vector<Call> calls;
  std::istringstream lines{ask_addr2line(object, offset)};
  for (Call call; std::getline(lines, call.function) && std::getline(lines, call.place);) {
    call.place = call.place.substr(0, call.place.find(" (discriminator"));
    if (call.place.ends_with(":?") || call.place.ends_with(":0")) call.place = fallback;
    calls.push_back(call);
  }
  if (calls.empty()) calls.push_back({"", fallback});
  return calls;
}

bool is_library_code(const Call& call) {
  return std::ranges::any_of(
      std::array{"_ZN5cujit", "_ZNK5cujit", "_ZZN5cujit", "_ZZNK5cujit", "_ZNSt", "_ZNKSt", "_ZSt"},
      [&](const char* prefix) { return call.function.starts_with(prefix); });
}

}  // namespace

HostStack HostStack::here() {
  // The simulator's own frames come first, and there may be a dozen.
  std::array<void*, 40> all{};
  const auto end = all.begin() + backtrace(all.data(), all.size());
  static auto& known = *new std::map<void*, bool>;
  static std::mutex mutex;
  const std::lock_guard lock{mutex};
  const auto first = std::find_if_not(all.begin(), end, [](void* frame) {
    const auto [entry, is_new] = known.try_emplace(frame);
    if (Dl_info info{}; is_new && dladdr(frame, &info) != 0)
      entry->second = is_simulator(info.dli_fname);
    return entry->second;
  });
  HostStack stack;
  std::copy_n(first, std::min(end - first, std::ssize(stack.frames_)), stack.frames_.begin());
  return stack;
}

std::vector<std::string> HostStack::places() const {
  static auto& known = *new std::map<void*, std::vector<Call>>;
  static std::mutex mutex;
  const std::lock_guard lock{mutex};
  std::vector<std::string> places;
  for (void* const frame : frames_) {
    if (frame == nullptr) break;
    const auto [entry, is_new] = known.try_emplace(frame);
    if (is_new) entry->second = look_up(frame);
    for (const Call& call : entry->second) {
      if (!is_library_code(call)) places.push_back(call.place);
      if (call.function == "main" || places.size() == most_places) return places;
    }
  }
  return places;
}

}  // namespace cujit::sim::check
