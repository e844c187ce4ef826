#include <cooperative_groups.h>
#include <cuda_fp16.h>

#include <cub/block/block_reduce.cuh>
#include <cuda/std/atomic>
#include <cuda/std/cmath>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
