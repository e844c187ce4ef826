// What nvcc's generated host code calls, as the toolkit's crt/ headers declare it. The fat binary
// that it hands over is never read.

#include <array>

#include "sim/api/runtime/common.hpp"
#include "sim/machine/code/registry.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::runtime {

void cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                      size_t shared_bytes, cudaStream_t stream);

namespace {

using machine::Registry;
using Kind = Registry::Symbol::Kind;

Registry::Unit& unit_of(void** handle) { return *reinterpret_cast<Registry::Unit*>(handle); }

/// A forked child may load and unload libraries, but can never use their kernels.
template <class Change>
void change_registry(const Change& change) {
  if (machine::is_forked_child()) return;
  const auto lock = lock_machine();
  change(Registry::get());
}

void announce(void** handle, const Registry::Symbol& symbol) {
  change_registry([&](Registry& registry) { registry.add(unit_of(handle), symbol); });
}

/// What is between `<<<` and `>>>`.
struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

/// A stack, because working out a launch's arguments may launch too. It has no destructor, as
/// static destructors launch as well.
struct Pending {
  std::array<Configuration, 32> configurations;
  std::size_t count = 0;
};
constinit thread_local Pending pending;

cudaError_t try_launch(const Entry& entry, cudaKernel_t kernel, dim3 grid, dim3 block,
                       void** arguments, size_t shared_bytes, cudaStream_t stream) {
  const Argument logged[] = {kernel, grid, block, arguments, shared_bytes, stream};
  CUJIT_SIM_RUN(entry, logged, Needs::context,
                (runtime::cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream),
                 CUDA_SUCCESS));
}

template <class... Arguments>
cudaError_t launch_as(const Entry& entry, Arguments... arguments) {
  const cudaError_t result = try_launch(entry, arguments...);
  // A missing kernel or an earlier fault has been told of, and is the cause.
  if (result != cudaSuccess && !machine::ledger().has_failed()) owe_launch_error();
  return result;
}

constexpr const char* launch_parameters = "func, gridDim, blockDim, args, sharedMem, stream";

CUresult bind_managed_variables(void** handle) {
  const auto lock = lock_machine();
  Registry::get().bind_managed_variables(unit_of(handle));
  return CUDA_SUCCESS;
}

cudaError_t initialize_module(void** handle) {
  static constexpr Entry entry{"__cudaInitModule", "", false};
  CUJIT_SIM_RUN(entry, nullptr, Needs::context, bind_managed_variables(handle));
}

}  // namespace

CUJIT_SIM_EXPORT(void**, __cudaRegisterFatBinary, void* fat_binary) {
  void** handle = nullptr;
  change_registry([&](Registry& registry) {
    handle = reinterpret_cast<void**>(&registry.add_unit(fat_binary));
  });
  return handle;
}

CUJIT_SIM_EXPORT(void, __cudaRegisterFatBinaryEnd, void** handle) {
  change_registry([&](Registry& registry) {
    const machine::Machine& machine = machine::Machine::get();
    if (!machine.config.coverage_file.empty()) registry.build_early(unit_of(handle));
  });
}

CUJIT_SIM_EXPORT(void, __cudaUnregisterFatBinary, void** handle) {
  change_registry([&](Registry& registry) { registry.remove(unit_of(handle)); });
}

// These three are passed more arguments than they need.

CUJIT_SIM_EXPORT(void, __cudaRegisterFunction, void** handle, char* host, char* /*device*/,
                 const char* name) {
  announce(handle, {Kind::kernel, host, name});
}

CUJIT_SIM_EXPORT(void, __cudaRegisterVar, void** handle, char* host, char* /*device*/,
                 const char* name, int /*is_extern*/, size_t size) {
  announce(handle, {Kind::variable, host, name, size});
}

CUJIT_SIM_EXPORT(void, __cudaRegisterManagedVar, void** handle, void** host, char* /*device*/,
                 const char* name, int /*is_extern*/, size_t size) {
  announce(handle, {Kind::managed, static_cast<void*>(host), name, size});
}

CUJIT_SIM_EXPORT(void, __cudaRegisterHostVar, void) { machine::refuse("__cudaRegisterHostVar"); }

CUJIT_SIM_EXPORT(void, __cudaRegisterUnifiedTable, void) {
  machine::refuse("__cudaRegisterUnifiedTable");
}

CUJIT_SIM_EXPORT(cudaError_t, __cudaGetProcAddress, void) { return refuse("__cudaGetProcAddress"); }

CUJIT_SIM_EXPORT(char, __cudaInitModule, void** handle) {
  return initialize_module(handle) == cudaSuccess ? 1 : 0;
}

CUJIT_SIM_EXPORT(unsigned, __cudaPushCallConfiguration, dim3 grid, dim3 block, size_t shared_bytes,
                 cudaStream_t stream) {
  // An argument that throws leaves its configuration behind, so the oldest are overwritten.
  pending.configurations[pending.count++ % pending.configurations.size()] = {grid, block,
                                                                             shared_bytes, stream};
  return 0;
}

CUJIT_SIM_EXPORT(cudaError_t, __cudaPopCallConfiguration, dim3* grid, dim3* block,
                 size_t* shared_bytes, cudaStream_t* stream) {
  if (pending.count == 0) {
    static constexpr Entry entry{"__cudaPopCallConfiguration", "", false};
    CUJIT_SIM_RUN(entry, nullptr, Needs::nothing,
                  static_cast<CUresult>(cudaErrorMissingConfiguration));
  }
  const Configuration& last =
      pending.configurations[--pending.count % pending.configurations.size()];
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  return cudaSuccess;
}

// The result only ever comes back to __cudaLaunchKernel, which looks it up.
CUJIT_SIM_EXPORT(cudaError_t, __cudaGetKernel, cudaKernel_t* kernel, void* host) {
  *kernel = static_cast<cudaKernel_t>(host);
  return cudaSuccess;
}

CUJIT_SIM_EXPORT(cudaError_t, __cudaLaunchKernel, cudaKernel_t kernel, dim3 grid, dim3 block,
                 void** arguments, size_t shared_bytes, cudaStream_t stream) {
  static constexpr Entry entry{"cudaLaunchKernel", launch_parameters, false};
  return launch_as(entry, kernel, grid, block, arguments, shared_bytes, stream);
}

CUJIT_SIM_EXPORT(cudaError_t, __cudaLaunchKernel_ptsz, cudaKernel_t kernel, dim3 grid, dim3 block,
                 void** arguments, size_t shared_bytes, cudaStream_t stream) {
  static constexpr Entry entry{"cudaLaunchKernel", launch_parameters, true};
  return launch_as(entry, kernel, grid, block, arguments, shared_bytes, stream);
}

}  // namespace cujit::sim::runtime
