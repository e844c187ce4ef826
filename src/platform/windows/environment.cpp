#include "platform/environment.hpp"

#include "platform/windows/system.hpp"

namespace cujit::platform {

std::optional<std::string> environment(const char* name) {
  const std::wstring wide_name = to_wide(name);
  const std::wstring value = text_from([&](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(wide_name.c_str(), buffer, size);
  });
  if (value.empty()) return std::nullopt;
  return to_utf8(value);
}

std::vector<std::string> path_folders() {
  std::vector<std::string> entries{""};
  bool is_quoted = false;
  for (const char c : environment("PATH").value_or("")) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == ';' && !is_quoted) {
      entries.emplace_back();
    } else {
      entries.back() += c == '\\' ? '/' : c;
    }
  }
  std::erase_if(entries, [](const std::string& entry) {
    return entry.find(":/") != 1 && !entry.starts_with("//");
  });
  return entries;
}

}  // namespace cujit::platform
