#include "platform/unnamed_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>

#include "platform/environment.hpp"
#include "platform/file.hpp"
#include "platform/posix/descriptor.hpp"

namespace cujit::platform {
namespace {

constexpr std::string_view folder_prefix = "cujit-scratch-";

std::string temporary_folder() { return environment("TMPDIR").value_or("/tmp"); }

template <class Predicate>
void remove_folders_of(Predicate is_abandoned) {
  const std::string parent = temporary_folder();
  for (const std::string& name : list_folder(parent)) {
    if (!name.starts_with(folder_prefix)) continue;
    const auto owner = static_cast<pid_t>(std::strtol(&name[folder_prefix.size()], nullptr, 10));
    const std::string path = join_path(parent, name);
    struct stat status{};
    if (owner > 0 && is_abandoned(owner) && lstat(path.c_str(), &status) == 0 &&
        S_ISDIR(status.st_mode) && status.st_uid == geteuid()) {
      remove_folder(path);
    }
  }
}

bool has_died(pid_t process) { return kill(process, 0) != 0 && errno == ESRCH; }

}  // namespace

std::unique_ptr<UnnamedFile> UnnamedFile::create(
    const detail::Function<bool(const std::string& path)>& write) {
  // Going over a limit on file size would raise a signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) {
    return nullptr;
  }
  remove_folders_of(has_died);
  std::string folder =
      join_path(temporary_folder(), folder_prefix) + std::to_string(getpid()) + "-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return nullptr;

  const std::string path = join_path(folder, "file");
  Descriptor file{write(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1};
  remove_folder(folder);
  return file ? std::make_unique<UnnamedFile>(file.release()) : nullptr;
}

void UnnamedFile::remove_unfinished() {
  remove_folders_of([](pid_t owner) { return owner == getpid() || has_died(owner); });
}

UnnamedFile::~UnnamedFile() { close(handle_); }

std::string UnnamedFile::path() const { return "/proc/self/fd/" + std::to_string(handle_); }

}  // namespace cujit::platform
