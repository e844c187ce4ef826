#include "check.cuh"

__noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL(recursion) {
  int a = 0, b = 1;
  for (int i = 0; i < t % 12; ++i) b += a, a = b - a;
  assert(fibonacci(t % 12) == a);
}

int twice(int x) { return 2 * x; }
int negated(int x) { return -x; }
__device__ int (*operations[])(int) = {twice, negated, fibonacci};

KERNEL(function_pointers) {
  assert(operations[t % 3](7) == (t % 3 == 0 ? 14 : t % 3 == 1 ? -7 : 13));
}

struct Shape {
  virtual ~Shape() {}
  virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  explicit Square(int side) : side{side} {}
  int area() const override { return side * side; }
};
struct Point : Shape {
  int area() const override { return 0; }
};

KERNEL(virtual_calls_on_the_heap) {
  Shape* shape = t % 2 ? static_cast<Shape*>(new Square{t}) : new Point;
  assert(shape->area() == t % 2 * t * t);
  delete shape;
}

struct Mixed {
  char tag;
  double weight;
  short parts[9];
};
__noinline__ Mixed bump(Mixed value, int index) {
  value.parts[index] += value.tag;
  value.weight *= 2;
  return value;
}

KERNEL(structures_by_value) {
  const Mixed result = bump({-3, 0.5 * t, {0, 1, 2, 3, 4, 5, 6, 7, 8}}, t % 9);
  assert(result.weight == t && result.parts[t % 9] == t % 9 - 3);
}

__constant__ int primes[] = {2, 3, 5, 7};
__device__ const int* third_prime = &primes[2];
__noinline__ int read(const int* pointer) { return *pointer; }

KERNEL(generic_pointers_to_every_space) {
  __shared__ int fixed[threads];
  extern __shared__ int dynamic[];
  int own[4] = {t, t + 1, t + 2, t + 3};
  fixed[t] = 10 * t;
  dynamic[t] = -t;
  __syncthreads();
  const int* places[] = {&fixed[127 - t], &dynamic[127 - t], &own[t % 4], third_prime, scratch};
  const int expected[] = {1270 - 10 * t, t - 127, t + t % 4, 5, 0};
  assert(read(places[t % 5]) == expected[t % 5]);
  assert(__isShared(places[t % 5]) == (t % 5 < 2) && __isLocal(places[t % 5]) == (t % 5 == 2));
  assert(__isConstant(third_prime) && __isGlobal(scratch) && primes[t % 4] > 1);
}

KERNEL(spin_lock_between_lanes) {
  volatile int* count = scratch + 1;
  while (atomicCAS(scratch, 0, 1) != 0) {
  }
  __threadfence();
  const int before = *count;
  *count = before + 1;
  assert(atomicAdd(scratch + 2, 1) == before);
  __threadfence();
  atomicExch(scratch, 0);
}

KERNEL(lanes_take_turns_backwards) {
  __shared__ volatile int turn;
  if (t == 0) turn = threads - 1;
  __syncthreads();
  while (turn != t) __nanosleep(20);
  assert(atomicAdd(scratch + blockIdx.x, 1) == threads - 1 - t);
  turn = t - 1;
}

KERNEL(last_block_reduction) {
  __shared__ bool is_last;
  atomicAdd(scratch + 1 + blockIdx.x, t);
  __threadfence();
  __syncthreads();
  if (t == 0) is_last = atomicInc(reinterpret_cast<unsigned*>(scratch), blocks) == blocks - 1;
  __syncthreads();
  if (is_last && t < blocks) assert(__ldcg(scratch + 1 + t) == sum_below(threads));
}

KERNEL(warp_operations_in_branches) {
  int value;
  if (t % 2) {
    value = __shfl_xor_sync(~0U, t * 3, 1);
    assert(__ballot_sync(0xaaaaaaaa, t % 4 == 1) == 0x22222222);
  } else {
    value = __shfl_xor_sync(~0U, t * 5, 1);
  }
  assert(value == (t ^ 1) * (t % 2 ? 5 : 3));
  assert(__match_any_sync(~0U, t / 8) == 0xffU << (t & 24));
  assert(__syncthreads_count(t % 4 == 0) == 32 && __syncthreads_or(t == 77) &&
         !__syncthreads_and(t));
}

KERNEL(clocks_advance) {
  const long long start = clock64();
  while (clock64() - start < 20000) {
  }
  assert(clock64() > start);
}
