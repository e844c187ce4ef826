// Stands before the system's driver as one for CUDA 12.0, or, with AS_STUB, as the toolkit's stub.

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <string_view>

extern "C" [[gnu::visibility("default")]] CUresult cuGetProcAddress_v2(
    const char* symbol, void** function, int version, cuuint64_t flags,
    CUdriverProcAddressQueryResult* status) {
  *function = nullptr;
  if (AS_STUB) return CUDA_ERROR_STUB_LIBRARY;
  if (version > 12000) return CUDA_ERROR_INVALID_VALUE;
  if (std::string_view{symbol} == "cuDriverGetVersion") {
    *function = reinterpret_cast<void*>(+[](int* old) { return *old = 12000, CUDA_SUCCESS; });
    return CUDA_SUCCESS;
  }
  void* real = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  return reinterpret_cast<PFN_cuGetProcAddress_v12000>(real)(symbol, function, version, flags,
                                                             status);
}
