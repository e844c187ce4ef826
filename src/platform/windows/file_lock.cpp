#include "platform/file_lock.hpp"

#include "platform/windows/system.hpp"

namespace cujit::platform {

// The lock is the file itself, opened without sharing.
FileLock::Attempt FileLock::try_lock() {
  // Access is also denied for the moment in which the last holder's file is being removed.
  constexpr int attempts = 3;
  const std::wstring path = native_path(path_);
  for (int attempt = 1;; ++attempt) {
    Handle file{CreateFileW(path.c_str(), GENERIC_WRITE | DELETE, 0, nullptr, OPEN_ALWAYS,
                            FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, nullptr)};
    if (file) {
      handle_ = file.release();
      return Attempt::taken;
    }
    const DWORD error = GetLastError();
    if (error == ERROR_SHARING_VIOLATION || error == ERROR_DELETE_PENDING) return Attempt::busy;
    if (error != ERROR_ACCESS_DENIED || attempt == attempts) return Attempt::impossible;
    Sleep(1);
  }
}

FileLock::~FileLock() {
  if (handle_ >= 0) CloseHandle(Handle::of(handle_));
}

}  // namespace cujit::platform
