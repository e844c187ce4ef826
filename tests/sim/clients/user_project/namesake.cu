// Compiled twice into one program, with a different NUMBER.

#include <cstdio>

static __global__ void store(int* out) { out[0] = NUMBER; }

namespace {

__global__ void store_hidden(int* out) { out[1] = NUMBER; }

}  // namespace

static void show() {
  int* out = nullptr;
  cudaMallocManaged(&out, 2 * sizeof *out);
  out[0] = out[1] = 0;
  store<<<1, 1>>>(out);
  store_hidden<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  std::printf("%d %d\n", out[0], out[1]);
  cudaFree(out);
}

#ifdef WITH_MAIN
void show_other();

int main() {
  show_other();
  show();
}
#else
void show_other() { show(); }
#endif
