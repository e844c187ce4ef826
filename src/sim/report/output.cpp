#include "sim/report/output.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace cujit::sim {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, int error) {
  throw std::system_error{error, std::generic_category(), fmt::format("cannot write '{}'", path)};
}

/// The file that a rename should replace, behind any link. Empty for what cannot be replaced.
fs::path replaceable_file(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) refuse(path, EISDIR);
  if (!fs::exists(status)) return fs::absolute(path);
  // /dev/stdout may lead to a regular file, which holds the command's output.
  const bool is_stream = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  return fs::is_regular_file(status) && !is_stream ? fs::canonical(path) : fs::path{};
}

/// Returns an errno.
int write_file(const std::string& path, int flags, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!text.empty() && error == 0) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written >= 0) text.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno != EINTR) error = errno;
  }
  return close(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

void write_atomically(const std::string& path, std::string_view text) {
  const fs::path target = replaceable_file(path);
  if (target.empty()) {
    if (const int error = write_file(path, O_APPEND, text)) refuse(path, error);
    return;
  }
  const std::string draft = target.parent_path() / fmt::format(".cujit-sim-{}.tmp", getpid());
  unlink(draft.c_str());
  int error = write_file(draft, O_CREAT | O_EXCL, text);
  if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  unlink(draft.c_str());
  refuse(path, error);
}

void check_writable(const std::string& path) {
  const fs::path target = replaceable_file(path);
  const std::string needed = target.empty() ? path : (target.parent_path() / ".").string();
  if (access(needed.c_str(), W_OK) != 0) refuse(path, errno);
}

std::string readable_name(std::string_view symbol) {
  std::string name{symbol};
  // A plain name such as "f" would be read as a type.
  if (!name.starts_with("_Z")) return name;
  char* demangled = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
  if (demangled != nullptr) name = demangled;
  std::free(demangled);
  return name;
}

std::string readable_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.4g} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.4g} TiB", size);
}

}  // namespace cujit::sim
