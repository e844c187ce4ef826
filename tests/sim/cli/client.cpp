// Prints how many devices there are, and the first one's name. Given a path, it asks that library
// for the name. Given --spin, it then waits for a kernel that never ends.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

// The stand-in driver that this program links has no such calls.
#define CALL(name, ...) reinterpret_cast<decltype(&name)>(dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)

namespace {

void spin() {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CALL(cuDevicePrimaryCtxRetain, &context, 0);
  CALL(cuCtxSetCurrent, context);
  CALL(cuModuleLoadData, &module,
       ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { again: bra again; }");
  CALL(cuModuleGetFunction, &kernel, module, "k");
  CALL(cuLaunchKernel, kernel, 4, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);
  CALL(cuCtxSynchronize, );
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view option = argc > 1 ? argv[1] : "";
  void* library = option.starts_with('/') ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT;
  const auto get_name =
      reinterpret_cast<decltype(&cuDeviceGetName)>(dlsym(library, "cuDeviceGetName"));
  int count = 0;
  char name[256] = "";
  if (cuInit(0) != CUDA_SUCCESS || cuDeviceGetCount(&count) != CUDA_SUCCESS) return 1;
  get_name(name, sizeof name, 0);
  std::printf("%d %s\n", count, name);
  if (option == "--spin") spin();
}
