#include "loader/nvjitlink_api.hpp"

#include "platform/shared_library.hpp"

namespace cujit::detail {

std::optional<NvJitLinkApi> NvJitLinkApi::open(const std::string& path, std::string& why_not) {
  const auto library = platform::SharedLibrary::open(path, why_not);
  if (!library) return std::nullopt;

  // Every release exports the names of the first of its major version; 12.0 has no plain names.
  const auto find = [&](const std::string& name) {
    for (const char* version : {"_13_0", "_12_0"}) {
      if (void* symbol = library->symbol(("__" + name + version).c_str())) return symbol;
    }
    return library->symbol(name.c_str());
  };
  NvJitLinkApi api;
  const char* missing = nullptr;
#define CUJIT_BIND_ENTRY(name)                                  \
  api.name = reinterpret_cast<decltype(api.name)>(find(#name)); \
  if (api.name == nullptr && missing == nullptr) missing = #name;
  CUJIT_NVJITLINK_ENTRIES(CUJIT_BIND_ENTRY)
#undef CUJIT_BIND_ENTRY
  if (missing == nullptr) return api;
  why_not = std::string{"it lacks "} + missing + ", so it is not nvJitLink";
  return std::nullopt;
}

}  // namespace cujit::detail
