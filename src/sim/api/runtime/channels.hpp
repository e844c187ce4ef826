#pragma once

#include "sim/api/runtime/common.hpp"

namespace cujit::sim::runtime {

/// The driver's name for a channel descriptor.
struct ArrayFormat {
  CUarray_format format;
  unsigned channels;
};

/// Fails with cudaErrorInvalidChannelDescriptor.
ArrayFormat array_format(const cudaChannelFormatDesc* channels);
cudaChannelFormatDesc channels_of(ArrayFormat format);

CUDA_ARRAY3D_DESCRIPTOR shape_of(cudaArray_const_t array);

}  // namespace cujit::sim::runtime
