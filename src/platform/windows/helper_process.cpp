#include "platform/windows/helper_process.hpp"

#include <cstdlib>
#include <functional>

#include "platform/file.hpp"
#include "platform/windows/scratch_folder.hpp"

namespace cujit::platform {
namespace {

HANDLE helpers_job();

/// The system would end the helpers anyway, but leave their precompiled headers on the disk.
void end_helpers() {
  constexpr int most_pauses = 100;
  constexpr DWORD pause_ms = 10;
  TerminateJobObject(helpers_job(), EXIT_SUCCESS);
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job{};
  for (int pauses = 0; pauses < most_pauses; ++pauses) {
    if (QueryInformationJobObject(helpers_job(), JobObjectBasicAccountingInformation, &job,
                                  sizeof job, nullptr) == 0 ||
        job.ActiveProcesses == 0) {
      break;
    }
    Sleep(pause_ms);
  }
  remove_scratch_folders();
}

/// Its one handle closes when this process ends, however it ends, which kills all that is in it.
HANDLE helpers_job() {
  static HANDLE job = [] {
    HANDLE made = CreateJobObjectW(nullptr, nullptr);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    SetInformationJobObject(made, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    std::atexit(end_helpers);
    return made;
  }();
  return job;
}

/// Holds the file against change. Empty unless it is exactly `image`.
Handle hold_if_intact(const std::string& path, std::string_view image) {
  Handle file{CreateFileW(native_path(path).c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr,
                          OPEN_EXISTING, 0, nullptr)};
  return file && read_file(path) == image ? std::move(file) : Handle{};
}

/// Windows runs only files. One is kept for each build of the library, so that a virus scanner
/// examines it once, and alone in a private folder, since DLLs are looked for beside it.
Handle start_from(const std::string& parent, std::string_view image,
                  const std::string& command_line) {
  const std::string folder =
      join_path(parent, "cujit-worker-" + std::to_string(std::hash<std::string_view>{}(image)));
  if (parent.empty() || !make_private_folders(folder) || !is_trusted_folder(folder)) {
    return Handle{};
  }
  const std::string path = join_path(folder, "cujit-worker.exe");
  Handle file = hold_if_intact(path, image);
  if (std::string why_not; !file) {
    replace_file(path, image, why_not);  // Fails if another starter was quicker, which is as good.
    file = hold_if_intact(path, image);
  }

  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
  PROCESS_INFORMATION started{};
  std::wstring line = to_wide(command_line);
  if (!file || CreateProcessW(native_path(path).c_str(), line.data(), nullptr, nullptr, FALSE,
                              DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP, nullptr,
                              native_path(folder).c_str(), &startup, &started) == 0) {
    return Handle{};
  }
  CloseHandle(started.hThread);
  // Should this fail or come too late, the helper still ends when it finds its pipe gone.
  AssignProcessToJobObject(helpers_job(), started.hProcess);
  return Handle{started.hProcess};
}

}  // namespace

Handle start_process(std::string_view image, const std::string& command_line) {
  const std::string caches = user_cache_folder();
  Handle process =
      start_from(caches.empty() ? "" : join_path(caches, "cujit"), image, command_line);
  return process ? std::move(process) : start_from(temporary_folder(), image, command_line);
}

}  // namespace cujit::platform
