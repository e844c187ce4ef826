#include "platform/shared_library.hpp"

#include "platform/driver_names.hpp"
#include "platform/file.hpp"
#include "platform/windows/system.hpp"

namespace cujit::platform {
namespace {

std::string system_folder() {
  return portable_path(
      text_from([](wchar_t* buffer, DWORD size) { return GetSystemDirectoryW(buffer, size); }));
}

/// The full path for a bare name, or "". Windows' own search would try the current folder.
std::string find_by_name(const std::string& name) {
  const bool is_driver = lstrcmpiA(name.c_str(), driver_names[0]) == 0;
  for (const std::string& folder :
       is_driver ? std::vector{system_folder()} : loader_search_path()) {
    if (std::string path = join_path(folder, name); is_file(path)) return path;
  }
  return {};
}

}  // namespace

std::vector<std::string> loader_search_path() {
  std::vector<std::string> folders{parent_path(module_path(nullptr)), system_folder()};
  for (std::string& folder : path_folders()) folders.push_back(std::move(folder));
  return folders;
}

std::optional<SharedLibrary> SharedLibrary::open(const std::string& path, std::string& why_not) {
  const std::string target = parent_path(path).empty() ? find_by_name(path) : path;
  if (target.empty()) {
    why_not = "not found; the current folder and relative entries of PATH are not trusted";
    return std::nullopt;
  }
  // A damaged DLL would otherwise raise a dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE module = LoadLibraryExW(native_path(target).c_str(), nullptr,
                                  LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (module == nullptr) why_not = last_error();
  SetThreadErrorMode(mode, nullptr);
  if (module == nullptr) return std::nullopt;
  return SharedLibrary{module};
}

void* SharedLibrary::symbol(const char* name) const noexcept {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::string SharedLibrary::path() const { return module_path(static_cast<HMODULE>(handle_)); }

}  // namespace cujit::platform
