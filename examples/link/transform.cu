// Compiled to LTO-IR when the program is built. `user_function` is supplied when it runs.
__device__ float user_function(float x);

__global__ void transform(float* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = user_function(values[i]);
}
