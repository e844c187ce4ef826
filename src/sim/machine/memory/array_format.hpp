#pragma once

#include <cuda.h>

#include "sim/exec/texture/texture.hpp"

namespace cujit::sim::machine {

/// These fail with CUDA_ERROR_INVALID_VALUE, or name a format that is not simulated.
TexelFormat texel_format(CUarray_format format, unsigned channels);
TexelFormat texel_format(CUresourceViewFormat format);

}  // namespace cujit::sim::machine
