#include "cli/sim_loader.hpp"

#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "platform/environment.hpp"
#include "sim/config/config.hpp"

namespace cujit::cli {
namespace {

namespace fs = std::filesystem;

/// Adds `key=value` to a variable's colon-separated list, unless the user has set that key.
void set_default(const char* name, std::string_view key, std::size_t value) {
  const std::string others = platform::environment(name).value_or("");
  if (others.find(key) != std::string::npos) return;
  const char* separator = others.empty() ? "" : ":";
  setenv(name, fmt::format("{}={}{}{}", key, value, separator, others).c_str(), 1);
}

/// Adds an entry to a variable's colon-separated list.
void add_last(const char* name, const std::string& entry) {
  const std::string others = platform::environment(name).value_or("");
  if (others.ends_with(entry)) return;
  setenv(name, (others.empty() ? entry : others + ":" + entry).c_str(), 1);
}

fs::path find_on_path(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  std::istringstream folders{platform::environment("PATH").value_or("")};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path file = fs::path{folder} / program;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

/// The strings of an ELF file's dynamic section, which name the libraries that it needs.
std::string dynamic_strings(const fs::path& path) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20U;
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return {};
  std::ifstream file{path, std::ios::binary};
  const auto read = [&](std::size_t offset, void* to, std::size_t size) {
    file.seekg(static_cast<std::streamoff>(offset));
    return file.read(static_cast<char*>(to), static_cast<std::streamsize>(size)).good();
  };
  ElfW(Ehdr) header{};
  ElfW(Shdr) section{};
  const auto read_section = [&](std::size_t index) {
    return read(header.e_shoff + index * sizeof section, &section, sizeof section);
  };
  if (!read(0, &header, sizeof header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return {};
  }
  for (std::size_t index = 0; index < header.e_shnum && read_section(index); ++index) {
    if (section.sh_type != SHT_DYNAMIC) continue;
    if (!read_section(section.sh_link) || section.sh_size > most_bytes) break;
    std::string strings(section.sh_size, '\0');
    return read(section.sh_offset, strings.data(), strings.size()) ? strings : "";
  }
  return {};
}

/// Under LD_AUDIT, glibc fixes the size of a thread's static storage before it has seen the
/// program's libraries, so a program with jemalloc or ThreadSanitizer would not start. The room
/// comes out of every thread's stack, so only the sanitizer gets as much as it needs.
void make_room_for_thread_locals(const std::string& program) {
  const std::string libraries =
      dynamic_strings(find_on_path(program)) + platform::environment("LD_PRELOAD").value_or("");
  const bool is_sanitized = libraries.find("libtsan.so") != std::string::npos;
  set_default("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls", is_sanitized ? 1 << 20 : 4096);
  // LeakSanitizer, as of g++ 12, misreads what is allocated later instead, and crashes at exit.
  set_default("LSAN_OPTIONS", "intercept_tls_get_addr", 0);
}

fs::path in_simulator_folder(const char* name) {
  return (fs::canonical("/proc/self/exe").parent_path() / CUJIT_SIM_FOLDER / name)
      .lexically_normal();
}

}  // namespace

std::string simulator_file(const char* name) {
  std::string file = in_simulator_folder(name);
  if (!fs::exists(file))
    throw std::runtime_error{fmt::format("the simulator is missing: no {}", file)};
  return file;
}

std::optional<std::string> native_engine() {
  const fs::path file = in_simulator_folder(sim::native_plugin);
  return fs::exists(file) ? std::optional{file.string()} : std::nullopt;
}

void redirect_libraries(const std::string& program) {
  const std::string audit = simulator_file("libcujit-sim-audit.so");
  const fs::path driver = simulator_file("libcuda.so.1");
  // The loader would drop such a name without a word, and the command would get the real driver.
  if (audit.find(':') != std::string::npos || audit.size() >= 255) {
    throw std::runtime_error{fmt::format(
        "LD_AUDIT cannot name {}; move cujit to a shorter path with no colon in it", audit)};
  }
  make_room_for_thread_locals(program);
  add_last("LD_AUDIT", audit);
  // Triton and tinygrad look for the driver's file before they open it.
  add_last("LD_LIBRARY_PATH", driver.parent_path());
}

}  // namespace cujit::cli
