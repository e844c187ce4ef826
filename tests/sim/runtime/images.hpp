#pragma once

#include <cuda_runtime.h>

// Each launches one row of `count` threads.

/// out[i] = the texture at (x + i, y).
void sample_row(cudaTextureObject_t texture, float x, float y, float* out, unsigned count,
                cudaStream_t stream);
/// out[i] = element i.
void fetch_row(cudaTextureObject_t texture, int* out, unsigned count, cudaStream_t stream);
/// Texel (i, y) = 100 + i.
void number_row(cudaSurfaceObject_t surface, int y, unsigned count, cudaStream_t stream);
/// Adds 1 to *counter, and sets the condition to whether it is still below `end`.
void count_up_to(cudaGraphConditionalHandle again, int* counter, int end, cudaStream_t stream);
