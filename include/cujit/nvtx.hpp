#pragma once

#include <string>

#include <nvtx3/nvToolsExt.h>

/// Annotations for profilers such as Nsight Systems. With none attached they cost next to nothing.
namespace cujit {

/// Names the time that this thread spends in a scope. Ranges nest.
class [[nodiscard]] NvtxRange {
 public:
  explicit NvtxRange(const char* name) noexcept { nvtxRangePushA(name); }
  explicit NvtxRange(const std::string& name) noexcept : NvtxRange{name.c_str()} {}
  ~NvtxRange() { nvtxRangePop(); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

/// Names a moment.
inline void nvtx_mark(const char* name) noexcept { nvtxMarkA(name); }

}  // namespace cujit
