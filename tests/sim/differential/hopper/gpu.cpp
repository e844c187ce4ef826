#include "gpu.hpp"

#include <dlfcn.h>

#include <cujit/program.hpp>
#include <random>
#include <stdexcept>

namespace cujit::differential {

void* driver_entry(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const entry = library != nullptr ? dlsym(library, name) : nullptr;
  if (entry == nullptr) throw std::runtime_error{std::string{"no driver has "} + name};
  return entry;
}

void must(CUresult result) {
  if (result != CUDA_SUCCESS) throw DriverError{result};
}

Bytes random_bytes(std::size_t count, unsigned seed) {
  std::mt19937 random{seed};
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

Gpu::Gpu(std::filesystem::path kernels) : kernels_{std::move(kernels)} {
  MUST(cuInit, 0);
  MUST(cuDeviceGet, &device_, 0);
  CUcontext context = nullptr;
  MUST(cuDevicePrimaryCtxRetain, &context, device_);
  MUST(cuCtxSetCurrent, context);
  for (CUdeviceptr* buffer : {&in, &out}) MUST(cuMemAlloc, buffer, buffer_bytes);
}

std::string Gpu::name() const {
  char name[256] = {};
  MUST(cuDeviceGetName, name, 255, device_);
  return name;
}

CUfunction Gpu::kernel(const std::string& file, const std::string& name) {
  CUmodule& module = modules_[file];
  if (module == nullptr) {
    const std::string text{Program::from_file((kernels_ / file).string())
                               .compile({.arch = Arch::parse("sm_90a"), .output = Output::ptx})
                               .ptx()};
    MUST(cuModuleLoadData, &module, text.c_str());
  }
  CUfunction function = nullptr;
  MUST(cuModuleGetFunction, &function, module, name.c_str());
  return function;
}

CUresult Gpu::try_launch(CUfunction kernel, const Shape& shape,
                         std::vector<void*> arguments) const {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attribute.value.clusterDim = {shape.cluster[0], shape.cluster[1], shape.cluster[2]};
  const auto [x, y, z] = shape.grid;
  const unsigned count = shape.cluster != std::array{0U, 0U, 0U} ? 1 : 0;
  const CUlaunchConfig config{x,       y,          z,    shape.threads, 1, 1, shape.shared_bytes,
                              nullptr, &attribute, count};
  MUST(cuMemsetD8, out, 0, buffer_bytes);
  const CUresult result = ATTEMPT(cuLaunchKernelEx, &config, kernel, arguments.data(), nullptr);
  return result != CUDA_SUCCESS ? result : ATTEMPT(cuStreamSynchronize, nullptr);
}

void Gpu::upload(CUdeviceptr to, std::span<const std::uint8_t> bytes) const {
  MUST(cuMemcpyHtoD, to, bytes.data(), bytes.size());
}

void Gpu::download(CUdeviceptr from, std::size_t bytes, Words& more) const {
  more.resize(more.size() + bytes / 8);
  MUST(cuMemcpyDtoH, more.data() + more.size() - bytes / 8, from, bytes);
}

}  // namespace cujit::differential
