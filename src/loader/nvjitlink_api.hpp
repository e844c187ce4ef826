#pragma once

#include <nvJitLink.h>

#include <optional>
#include <string>

#define CUJIT_NVJITLINK_ENTRIES(X) \
  X(nvJitLinkCreate)               \
  X(nvJitLinkDestroy)              \
  X(nvJitLinkAddData)              \
  X(nvJitLinkComplete)             \
  X(nvJitLinkGetLinkedCubinSize)   \
  X(nvJitLinkGetLinkedCubin)       \
  X(nvJitLinkGetLinkedPtxSize)     \
  X(nvJitLinkGetLinkedPtx)         \
  X(nvJitLinkGetErrorLogSize)      \
  X(nvJitLinkGetErrorLog)          \
  X(nvJitLinkGetInfoLogSize)       \
  X(nvJitLinkGetInfoLog)

namespace cujit::detail {

/// An open nvJitLink.
struct NvJitLinkApi {
  /// On failure, fills `why_not`.
  static std::optional<NvJitLinkApi> open(const std::string& path, std::string& why_not);

#define CUJIT_DECLARE_ENTRY(name) decltype(&::name) name = nullptr;
  CUJIT_NVJITLINK_ENTRIES(CUJIT_DECLARE_ENTRY)
#undef CUJIT_DECLARE_ENTRY
};

}  // namespace cujit::detail
