#include "images.hpp"

__global__ void sample_texels(cudaTextureObject_t texture, float x, float y, float* out) {
  out[threadIdx.x] = tex2D<float>(texture, x + threadIdx.x, y);
}

__global__ void fetch_texels(cudaTextureObject_t texture, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

__global__ void number_texels(cudaSurfaceObject_t surface, int y) {
  surf2Dwrite<int>(100 + threadIdx.x, surface, threadIdx.x * sizeof(int), y);
}

__global__ void count_once(cudaGraphConditionalHandle again, int* counter, int end) {
  cudaGraphSetConditional(again, ++*counter < end);
}

void sample_row(cudaTextureObject_t texture, float x, float y, float* out, unsigned count,
                cudaStream_t stream) {
  sample_texels<<<1, count, 0, stream>>>(texture, x, y, out);
}

void fetch_row(cudaTextureObject_t texture, int* out, unsigned count, cudaStream_t stream) {
  fetch_texels<<<1, count, 0, stream>>>(texture, out);
}

void number_row(cudaSurfaceObject_t surface, int y, unsigned count, cudaStream_t stream) {
  number_texels<<<1, count, 0, stream>>>(surface, y);
}

void count_up_to(cudaGraphConditionalHandle again, int* counter, int end, cudaStream_t stream) {
  count_once<<<1, 1, 0, stream>>>(again, counter, end);
}
