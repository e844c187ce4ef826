extern "C" __global__ void check(unsigned n) { assert(threadIdx.x < n); }

extern "C" __global__ void print() {
  printf("%u: %d %x %4d|%-3s|%lld %.2f %g %c%%\n", threadIdx.x, -5, 255, 7, "a", 1LL << 40, 2.5f,
         1e10, 'x');
  printf("[%*.*s] %hd %n\n", 4, 2, "abc", 70000);
}
