#include "platform/windows/system.hpp"

#include <array>

namespace cujit::platform {
namespace {

constexpr std::wstring_view long_prefix = LR"(\\?\)";
constexpr std::wstring_view long_share_prefix = LR"(\\?\UNC\)";
constexpr std::wstring_view device_prefix = LR"(\\.\)";

/// A folder's path must leave room for a short file name.
constexpr std::size_t shortest_long_path = MAX_PATH - 12;

}  // namespace

std::wstring to_wide(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return {};
  const std::string terminated{text};
  std::wstring wide(text.size() + 1, L'\0');
  const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, terminated.c_str(), -1,
                                         wide.data(), static_cast<int>(wide.size()));
  return wide.erase(static_cast<std::size_t>(std::max(length - 1, 0)));
}

std::string to_utf8(std::wstring_view text) {
  const std::wstring terminated{text};
  std::string narrow(3 * text.size() + 1, '\0');
  const int length = WideCharToMultiByte(CP_UTF8, 0, terminated.c_str(), -1, narrow.data(),
                                         static_cast<int>(narrow.size()), nullptr, nullptr);
  return narrow.erase(static_cast<std::size_t>(std::max(length - 1, 0)));
}

std::wstring native_path(std::string_view path) {
  const std::wstring wide = to_wide(path);
  if (wide.empty()) return {};
  std::wstring full = text_from([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(wide.c_str(), size, buffer, nullptr);
  });
  if (full.size() < shortest_long_path || full.starts_with(long_prefix) ||
      full.starts_with(device_prefix)) {
    return full;
  }
  return full.starts_with(LR"(\\)") ? full.replace(0, 2, long_share_prefix)
                                    : full.insert(0, long_prefix);
}

std::string portable_path(std::wstring_view path) {
  std::string text;
  if (path.starts_with(long_share_prefix)) {
    path.remove_prefix(long_share_prefix.size());
    text = "//";
  } else if (path.starts_with(long_prefix) && path.find(L':') == long_prefix.size() + 1) {
    path.remove_prefix(long_prefix.size());
  }
  text += to_utf8(path);
  std::replace(text.begin(), text.end(), '\\', '/');
  return text;
}

std::string last_error() {
  const DWORD code = GetLastError();
  if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND) {
    return "No such file or directory";  // The commonest reads the same on every system.
  }
  std::array<wchar_t, 512> buffer{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0,
                 buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
  std::string text = to_utf8(buffer.data());
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return text.empty() ? "Windows error " + std::to_string(code) : text;
}

Handle open_file(std::string_view path, DWORD access, DWORD disposition, DWORD flags) {
  constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return Handle{CreateFileW(native_path(path).c_str(), access, share_all, nullptr, disposition,
                            flags, nullptr)};
}

std::string module_path(HMODULE module) {
  return portable_path(text_from(
      [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); }));
}

}  // namespace cujit::platform
