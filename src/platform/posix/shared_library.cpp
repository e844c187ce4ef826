#include "platform/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <string_view>
#include <vector>

namespace cujit::platform {
namespace {

constexpr int open_flags = RTLD_NOW | RTLD_LOCAL;

/// An empty or relative entry in LD_LIBRARY_PATH, such as "$LD_LIBRARY_PATH:/x" leaves behind,
/// makes the loader search the current directory. If that would find `name`, gives the first match
/// in an absolute folder instead, or "" for none.
std::string avoid_current_directory(const std::string& name) {
  const auto holds_it = [&](const std::string& folder) {
    return access((folder + '/' + name).c_str(), F_OK) == 0;
  };
  bool shadowed = false;
  for (const std::string& folder : loader_search_path()) {
    if (!holds_it(folder)) continue;
    if (folder.starts_with('/')) return shadowed ? folder + '/' + name : name;
    shadowed = true;
  }
  return shadowed ? std::string{} : name;
}

}  // namespace

std::vector<std::string> loader_search_path() {
  Dl_info self{};
  void* owner = nullptr;
  dladdr1(reinterpret_cast<void*>(&loader_search_path), &self, &owner, RTLD_DL_LINKMAP);
  Dl_serinfo size{};
  if (owner == nullptr || dlinfo(owner, RTLD_DI_SERINFOSIZE, &size) != 0) return {};

  std::vector<Dl_serinfo> buffer(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  if (dlinfo(owner, RTLD_DI_SERINFO, buffer.data()) != 0) return {};
  std::vector<std::string> folders;
  const Dl_serpath* entries = buffer.front().dls_serpath;
  folders.reserve(size.dls_cnt);
  for (unsigned i = 0; i < size.dls_cnt; ++i) folders.emplace_back(entries[i].dls_name);
  return folders;
}

std::optional<SharedLibrary> SharedLibrary::open(const std::string& path, std::string& why_not) {
  const bool is_bare = path.find('/') == std::string::npos;
  const std::string target = is_bare ? avoid_current_directory(path) : path;
  if (target.empty()) {
    why_not = "found only through a relative entry of the library path, which is not trusted";
    return std::nullopt;
  }
  if (void* handle = dlopen(target.c_str(), open_flags)) return SharedLibrary{handle};

  std::string_view reason = dlerror();
  if (reason.starts_with(target + ": ")) reason.remove_prefix(target.size() + 2);
  why_not = reason;
  return std::nullopt;
}

void* SharedLibrary::symbol(const char* name) const noexcept { return dlsym(handle_, name); }

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

}  // namespace cujit::platform
