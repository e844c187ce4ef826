static __device__ int amount = 1000;

__device__ int offset() { return amount; }
