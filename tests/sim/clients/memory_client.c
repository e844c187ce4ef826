// A plain C user of the runtime, which does what its arguments say, in order:
//   device=N  alloc=MiB  managed=MiB  pinned=MiB  free  copy=BYTES  threads=N  interop  fault
//   hold (prints its id, then waits for a line)  resident (prints KiB)  crash  exit=N
// Each step that calls the runtime prints the name of its result.

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { most_threads = 64, rounds = 1000, mebibyte = 1 << 20 };

static pthread_barrier_t all_allocated;

static void say(cudaError_t result) { puts(cudaGetErrorName(result)); }

static void* allocate_and_free(void* unused) {
  void* pointers[rounds];
  for (int i = 0; i < rounds; ++i) cudaMalloc(&pointers[i], 512);
  pthread_barrier_wait(&all_allocated);
  for (int i = 0; i < rounds; ++i) cudaFree(pointers[i]);
  return unused;
}

static void run_threads(size_t count) {
  pthread_t threads[most_threads];
  pthread_barrier_init(&all_allocated, NULL, (unsigned)count);
  for (size_t i = 0; i < count; ++i) pthread_create(&threads[i], NULL, allocate_and_free, NULL);
  for (size_t i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

/// To the device, twice within it, and three times back.
static cudaError_t copy(char* device, size_t bytes) {
  char* host = calloc(bytes, 1);
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  for (int i = 0; i < 2; ++i) cudaMemcpy(device + bytes, device, bytes, cudaMemcpyDefault);
  for (int i = 0; i < 3; ++i) cudaMemcpy(host, device, bytes, cudaMemcpyDefault);
  free(host);
  return cudaGetLastError();
}

static cudaError_t fault(void) {
  const char* ptx = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { trap; }";
  const dim3 one = {1, 1, 1};
  cudaLibrary_t library = NULL;
  cudaKernel_t kernel = NULL;
  cudaLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0);
  cudaLibraryGetKernel(&kernel, library, "k");
  cudaLaunchKernel(kernel, one, one, NULL, 0, NULL);
  return cudaDeviceSynchronize();
}

static int is(const char* step, const char* word) {
  return strcspn(step, "=") == strlen(word) && strncmp(step, word, strlen(word)) == 0;
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  void* last = NULL;
  for (int i = 1; i < argc; ++i) {
    const char* step = argv[i];
    const size_t number = strchr(step, '=') ? strtoull(strchr(step, '=') + 1, NULL, 10) : 0;
    if (is(step, "device")) say(cudaSetDevice((int)number));
    if (is(step, "alloc")) say(cudaMalloc(&last, number * mebibyte));
    if (is(step, "managed")) say(cudaMallocManaged(&last, number * mebibyte, cudaMemAttachGlobal));
    if (is(step, "pinned")) say(cudaMallocHost(&last, number * mebibyte));
    if (is(step, "free")) say(cudaFree(last));
    if (is(step, "copy")) say(copy(last, number));
    if (is(step, "threads")) run_threads(number);
    if (is(step, "interop")) say(cudaDestroyExternalMemory(NULL));
    if (is(step, "fault")) say(fault());
    if (is(step, "crash")) abort();
    if (is(step, "exit")) return (int)number;
    if (is(step, "hold")) {
      printf("%d\n", getpid());
      getchar();
    }
    if (is(step, "resident")) {
      struct rusage usage;
      getrusage(RUSAGE_SELF, &usage);
      printf("%ld\n", usage.ru_maxrss);
    }
  }
  return 0;
}
