#include "driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <algorithm>
#include <cfenv>
#include <stdexcept>

// Two steps, so that cuda.h's macros give the versioned name.
#define CALL(function, ...) CALL_VERSIONED(function, __VA_ARGS__)
#define CALL_VERSIONED(function, ...) call<decltype(function)>(#function, __VA_ARGS__)

namespace cujit::differential {
namespace {

constexpr std::size_t buffer_bytes = 16U << 20U;

void enter_odd_float_mode() {
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
}

}  // namespace

template <class Function, class... Args>
void Driver::call(const char* name, Args... args) const {
  auto* function = reinterpret_cast<Function*>(dlsym(library_, name));
  if (function == nullptr) throw std::runtime_error(fmt::format("the driver lacks {}", name));
  if (odd_float_mode_) enter_odd_float_mode();
  const CUresult result = function(args...);
  std::fesetenv(FE_DFL_ENV);
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error(
        fmt::format("{} failed with error {}", name, static_cast<int>(result)));
  }
}

Driver::Driver(bool odd_float_mode)
    : library_{dlopen("libcuda.so.1", RTLD_NOW)}, odd_float_mode_{odd_float_mode} {
  if (library_ == nullptr) throw std::runtime_error(dlerror());
  CUcontext context = nullptr;
  CALL(cuInit, 0U);
  CALL(cuDeviceGet, &device_, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, device_);
  CALL(cuCtxSetCurrent, context);
  for (CUdeviceptr* buffer : {&in_, &out_, &scratch_}) CALL(cuMemAlloc, buffer, buffer_bytes);
}

std::string Driver::device_name() const {
  char name[256] = {};
  CALL(cuDeviceGetName, name, 255, device_);
  return name;
}

Driver::Module Driver::load(const std::string& ptx) const {
  char log[2048] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  CUmodule module = nullptr;
  try {
    CALL(cuModuleLoadDataEx, &module, ptx.c_str(), 2U, options, values);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", error.what(), log));
  }
  return {module, reinterpret_cast<decltype(&cuModuleUnload)>(dlsym(library_, "cuModuleUnload"))};
}

std::vector<std::uint64_t> Driver::run(const Module& module, const std::string& kernel,
                                       const Case& test, bool cooperative) const {
  CUfunction function = nullptr;
  CALL(cuModuleGetFunction, &function, module.get(), kernel.c_str());

  const auto operands = make_operands(test.inputs, test.threads);
  std::vector<std::uint64_t> results(test.outputs.size() * test.threads);
  CALL(cuMemcpyHtoD, in_, operands.data(), 8 * operands.size());
  CALL(cuMemsetD32, out_, 0U, 2 * results.size());
  CALL(cuMemsetD32, scratch_, 0U, test.threads * cell_bytes / 4);

  CUdeviceptr buffers[] = {in_, out_, scratch_};
  void* parameters[] = {&buffers[0], &buffers[1], &buffers[2]};
  const unsigned block = std::min(test.threads, max_block);
  const unsigned grid = test.threads / block;
  if (cooperative) {
    CALL(cuLaunchCooperativeKernel, function, grid, 1U, 1U, block, 1U, 1U, 0U, nullptr, parameters);
  } else {
    CALL(cuLaunchKernel, function, grid, 1U, 1U, block, 1U, 1U, 0U, nullptr, parameters, nullptr);
  }
  CALL(cuMemcpyDtoH, results.data(), out_, 8 * results.size());
  return results;
}

}  // namespace cujit::differential
