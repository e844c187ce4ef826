#include "case.cuh"

CASE(guard_off_by_one) {
  for (int i = I; bug ? i <= n : i < n; i += 128) out[i] = i;  // finds guard_off_by_one
}

CASE(left_neighbour) {
  out[I] = bug || I > 0 ? in[I - 1] : 0;  // finds left_neighbour
}

CASE(terminator_past_the_end) {
  if (I == 0) reinterpret_cast<char*>(out)[4 * n - (bug ? 0 : 1)] = 0;  // finds terminator_past_the_end
}

CASE(halo_into_next_array) {
  __shared__ int tile[bug ? 64 : 65], weights[64];
  weights[T] = 2;
  if (T == 0) tile[0] = 0;
  tile[T + 1] = in[I];  // finds halo_into_next_array
  __syncthreads();
  out[I] = tile[T] * weights[63 - T];
}

CASE(dynamic_size_in_elements) {
  extern __shared__ double sums[];
  if (bug || T < 32) sums[T] = in[I];  // finds dynamic_size_in_elements
  __syncthreads();
  out[I] = sums[T % 32];
}

CASE(local_array_overrun) {
  int digits[8];
  for (int i = 0; i < 8; ++i) digits[i] = in[i];
  out[I] = digits[in[I] % (bug ? 9 : 8)];  // finds local_array_overrun
}

__constant__ int taps[3] = {1, 2, 1};

CASE(constant_table_overrun) {
  out[I] = taps[in[I] % (bug ? 4 : 3)];  // finds constant_table_overrun
}

CASE(unaligned_vector_load) {
  out[I] = __ldg(reinterpret_cast<const int4*>(in + (bug ? 1 : 4))).w;  // finds unaligned_vector_load
}

CASE(heap_node_after_free) {
  if (I != 0) return;
  auto* node = static_cast<volatile int*>(malloc(16));
  *node = n;
  if (bug) free(const_cast<int*>(node));
  out[0] = *node;  // finds heap_node_after_free
  if (!bug) free(const_cast<int*>(node));
}
