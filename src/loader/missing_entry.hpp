#pragma once

#include <cuda.h>

namespace cujit::detail {

/// What an entry that the driver lacks returns: CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, which the
/// headers of CUDA 12.0 do not name.
inline constexpr auto needs_newer_driver = static_cast<CUresult>(36);

}  // namespace cujit::detail
