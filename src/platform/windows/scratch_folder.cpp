#include "platform/windows/scratch_folder.hpp"

#include <cstdlib>
#include <random>

#include "platform/file.hpp"
#include "platform/windows/system.hpp"

namespace cujit::platform {
namespace {

constexpr std::string_view folder_prefix = "cujit-scratch-";

bool has_ended(DWORD id) {
  const Handle process{OpenProcess(SYNCHRONIZE, FALSE, id)};
  if (!process) return GetLastError() == ERROR_INVALID_PARAMETER;
  return WaitForSingleObject(process.get(), 0) == WAIT_OBJECT_0;
}

template <class Predicate>
void remove_folders_of(Predicate is_abandoned) {
  const std::string parent = temporary_folder();
  for (const std::string& name : list_folder(parent)) {
    if (!name.starts_with(folder_prefix)) continue;
    const DWORD owner = std::strtoul(&name[folder_prefix.size()], nullptr, 10);
    const std::string path = join_path(parent, name);
    const bool is_link =
        (GetFileAttributesW(native_path(path).c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
    if (owner != 0 && !is_link && is_abandoned(owner) && is_trusted_folder(path)) {
      remove_folder(path);
    }
  }
}

}  // namespace

std::string temporary_folder() {
  return portable_path(
      text_from([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); }));
}

std::optional<int> make_scratch_folder() {
  remove_folders_of(has_ended);
  [[maybe_unused]] static const int registered = std::atexit(remove_scratch_folders);
  const auto number = static_cast<int>(std::random_device{}() >> 1U);
  const std::string path = scratch_folder(number);
  if (file_status(path) || !make_private_folders(path) || !is_trusted_folder(path)) {
    return std::nullopt;
  }
  return number;
}

std::string scratch_folder(int number) {
  return join_path(temporary_folder(), folder_prefix) + std::to_string(GetCurrentProcessId()) +
         '-' + std::to_string(number);
}

void remove_scratch_folders() {
  remove_folders_of([](DWORD owner) { return owner == GetCurrentProcessId() || has_ended(owner); });
}

}  // namespace cujit::platform
