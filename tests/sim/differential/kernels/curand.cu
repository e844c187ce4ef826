#include <curand_kernel.h>

#include "case.cuh"

template <class State>
__device__ void draw_uniform(Io io) {
  State state;
  curand_init(io.get<Word>(0), thread_index() % 4, thread_index() % 7, &state);
  const unsigned bits = curand(&state);
  const float single = curand_uniform(&state);
  io.put(bits, single, curand_uniform_double(&state));
}

CASE(xorwow_uniform, 3, 1) { draw_uniform<curandStateXORWOW_t>(io); }
CASE(philox_uniform, 3, 1) { draw_uniform<curandStatePhilox4_32_10_t>(io); }
CASE(mrg32k3a_uniform, 3, 1) { draw_uniform<curandStateMRG32k3a_t>(io); }

CASE(philox_normal, 2, 1) {
  curandStatePhilox4_32_10_t state;
  curand_init(io.get<Word>(0), thread_index(), 0, &state);
  const float single = curand_normal(&state);
  io.put(single, curand_normal_double(&state));
}
