#pragma once

#include <cuda_runtime_api.h>

/// What the tests need nvcc for. Each function is one `<<<>>>`, and checks nothing.
namespace kernels {

void add(int* data, int amount, dim3 grid, dim3 block, size_t shared_bytes = 0,
         cudaStream_t stream = nullptr);
/// `*out` becomes the sum of `table` and `counter`.
void sum_variables(int* out);
/// Adds 1 to a `__managed__` variable that starts at 40, and returns where it is.
int* bump_managed();
/// The arguments of this launch launch `add`, with another shape. `*out` becomes 3 + 5.
void launch_within_launch(int* out);

/// Each unit has a static kernel and a static variable with the same names. They store 1 and 2.
void store_first_unit(int* out);
void store_second_unit(int* out);
/// From a kernel and a variable in an anonymous namespace: 7.
void store_anonymous(int* out);
/// The id of stream 0 in a unit compiled with `--default-stream per-thread`.
unsigned long long per_thread_unit_stream_id();

extern const void* const add_kernel;      ///< `(int* data, int amount)`
extern const void* const table_symbol;    ///< `__constant__ int table[4] = {1, 2, 3, 4}`
extern const void* const counter_symbol;  ///< `__device__ int counter = 100`

}  // namespace kernels
