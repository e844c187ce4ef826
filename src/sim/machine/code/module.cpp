#include "sim/machine/code/module.hpp"

#include <algorithm>
#include <cstring>

#include "sim/machine/code/image_loader.hpp"
#include "sim/machine/graph/capture.hpp"
#include "sim/machine/machine.hpp"

namespace cujit::sim::machine {
namespace {

VariableMemory allocate_variable(const VariableInfo& variable, Context& context) {
  // Slots are aligned to their size, up to a page.
  if (variable.alignment > 4096) fail_unsupported("a variable aligned to more than 4096 bytes");
  Allocation& allocation = Machine::get().memory.add(
      {.kind = variable.managed ? MemoryKind::managed : MemoryKind::variable,
       .size = std::max(variable.size, std::size_t{1}),
       .alignment = variable.alignment,
       .device = &context.device,
       .context = variable.managed ? nullptr : &context,
       .name = variable.name});
  allocation.touched = true;
  Arena::zero(allocation.contents(), allocation.size);
  return {&allocation, [](const Allocation* unused) { Machine::get().memory.remove(*unused); }};
}

std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// The engine's count is an estimate, so it never makes a block too large to launch.
int registers_of(const KernelInfo& info) {
  return static_cast<int>(std::clamp(info.registers, 8U, 64U));
}

}  // namespace

int KernelSettings::get(CUfunction_attribute which, const KernelInfo& info,
                        const Device& device) const {
  require(static_cast<unsigned>(which) < CU_FUNC_ATTRIBUTE_MAX);
  const auto shared = static_cast<int>(info.shared_bytes);
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: {
      const auto most =
          static_cast<std::uint64_t>(device.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
      const auto& bound = info.exact_threads ? info.exact_threads : info.max_threads;
      return static_cast<int>(bound ? std::min(bound->volume(), most) : most);
    }
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return shared;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(info.const_bytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(info.local_bytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return registers_of(info);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return static_cast<int>(info.target);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return static_cast<int>(device.arch());
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return max_dynamic_shared.value_or(
          std::max(device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) - shared, 0));
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return info.needs_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return static_cast<int>(info.exact_cluster.value_or(cluster).x);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return static_cast<int>(info.exact_cluster.value_or(cluster).y);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return static_cast<int>(info.exact_cluster.value_or(cluster).z);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return cluster_policy;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return allows_large_clusters ? 1 : 0;
    default: return 0;
  }
}

void KernelSettings::set(CUfunction_attribute which, int value, const KernelInfo& info,
                         const Device& device) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    const int most = device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    require(value >= 0 && value <= most - static_cast<int>(info.shared_bytes));
    max_dynamic_shared = value;
  } else if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    require(value >= -1 && value <= 100);
    carveout = value;
  } else if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
    allows_large_clusters = value != 0;
  } else if (which == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE) {
    require(value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
    cluster_policy = value;
  } else {
    require(which >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
            which <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH && value >= 0);
    require(!info.exact_cluster || value == get(which, info, device));
    const std::array sizes{&cluster.x, &cluster.y, &cluster.z};
    *sizes[which - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = static_cast<unsigned>(value);
  }
}

Function& Function::resolve(CUfunction handle, Context* context) {
  if (LibraryKernel* kernel = LibraryKernel::find(handle)) {
    Module& module = kernel->library.module_in(context != nullptr ? *context : Context::current());
    return *module.functions[kernel->info.index];
  }
  Function& function = get(handle);
  function.module.context->check();
  // Queued work and graphs keep an unloaded module in memory.
  require(function.module.is_published(), CUDA_ERROR_INVALID_HANDLE);
  return function;
}

int Function::attribute(CUfunction_attribute which) const {
  return settings->get(which, info, module.context->device);
}

int Function::occupancy(int block_threads, std::size_t dynamic_shared_bytes) const {
  require(block_threads > 0);
  if (block_threads > attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
      std::cmp_greater(dynamic_shared_bytes,
                       attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))) {
    return 0;
  }
  const auto limit = [&](CUdevice_attribute which) {
    return static_cast<std::size_t>(module.context->device.attribute(which));
  };
  const std::size_t threads = round_up(static_cast<std::size_t>(block_threads), 32);
  const std::size_t registers = threads * round_up(static_cast<std::size_t>(registers_of(info)), 8);
  const std::size_t shared =
      round_up(info.shared_bytes + dynamic_shared_bytes +
                   limit(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
               128);
  return static_cast<int>(
      std::min({limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / threads,
                limit(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / registers,
                limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
                    std::max<std::size_t>(shared, 1)}));
}

std::pair<int, int> Function::fullest_launch(CUoccupancyB2DSize shared_for,
                                             std::size_t shared_bytes, int thread_limit) {
  const auto alive = module.share();
  int most = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (thread_limit != 0) most = std::min(most, thread_limit);
  int best_blocks = 0;
  int best_threads = 0;
  for (int threads = most; threads > 0; threads = (threads - 1) / 32 * 32) {
    if (shared_for != nullptr) {
      const Unlocked unlocked;
      shared_bytes = shared_for(threads);
    }
    const int blocks = occupancy(threads, shared_bytes);
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_blocks = blocks;
    best_threads = threads;
  }
  return {best_blocks * module.context->device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          best_threads};
}

std::size_t Function::spare_shared_bytes(int blocks, int block_threads) const {
  require(blocks > 0 && occupancy(block_threads, 0) >= blocks);
  std::size_t fits = 0;
  for (std::size_t step = 1 << 20; step != 0; step /= 2) {
    if (occupancy(block_threads, fits + step) >= blocks) fits += step;
  }
  return fits;
}

Module::Module(Context& owner, const Image& image, Library* parent)
    : context{owner.share()},
      belongs_to_library{parent != nullptr},
      loaded_{image, [&](const VariableInfo& variable) { return place(variable, parent); }} {
  for (const KernelInfo& kernel : loaded_.image().kernels()) {
    functions.push_back(std::make_shared<Function>(
        *this, kernel,
        parent != nullptr ? parent->kernels[kernel.index]->settings_on(owner.device)
                          : std::make_shared<KernelSettings>()));
  }
}

MemoryRange Module::place(const VariableInfo& variable, Library* parent) {
  VariableMemory& memory = variables_[variable.index];
  if (parent != nullptr && variable.managed) {
    VariableMemory& common = parent->managed_variables[variable.index];
    if (!common) common = allocate_variable(variable, *context);
    memory = common;
  } else {
    memory = allocate_variable(variable, *context);
  }
  return {memory->base, memory->base + memory->size, true, memory->shift};
}

Function& Module::function(const char* name) {
  context->check();
  const KernelInfo* kernel = loaded_.image().find_kernel(&deref(name));
  require(kernel != nullptr, CUDA_ERROR_NOT_FOUND);
  return *functions[kernel->index];
}

const Allocation& Module::variable(const char* name) {
  context->check();
  const VariableInfo* found = loaded_.image().find_variable(&deref(name));
  require(loaded_.image().find_kernel(name) == nullptr);
  require(found != nullptr, CUDA_ERROR_NOT_FOUND);
  return *variables_.at(found->index);
}

void Module::unload() {
  Capture::check_unsafe_call();
  const auto self = share();
  retire();
  context->drain();
}

const std::shared_ptr<KernelSettings>& LibraryKernel::settings_on(const Device& device) {
  auto& settings = settings_[&device];
  if (!settings) settings = std::make_shared<KernelSettings>();
  return settings;
}

Library::Library(Image code) : image{std::move(code)} {
  for (const KernelInfo& kernel : image.kernels()) {
    kernels.push_back(std::make_shared<LibraryKernel>(*this, kernel));
  }
}

Module& Library::module_in(Context& context) {
  if (const auto module = modules_[context.id()].lock()) return *module;
  check_image_fits(image, context.device, suits_any_device);
  // Loading writes initial values, which must not undo what was stored through another context.
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> saved;
  for (const auto& [index, memory] : managed_variables) {
    if (!memory) continue;
    auto* bytes = reinterpret_cast<std::byte*>(memory->base);
    saved.emplace_back(bytes, std::vector<std::byte>(bytes, bytes + memory->size));
  }
  Module& module = Module::create(context, image, this);
  for (const auto& [address, bytes] : saved) std::ranges::copy(bytes, address);
  modules_[context.id()] = module.share();
  return module;
}

LibraryKernel& Library::kernel(const char* name) {
  const KernelInfo* found = image.find_kernel(&deref(name));
  require(found != nullptr, CUDA_ERROR_NOT_FOUND);
  return *kernels[found->index];
}

void Library::abandon() {
  for (const auto& [context, weak] : std::exchange(modules_, {})) {
    if (const auto module = weak.lock()) module->retire();
  }
  retire();
}

void Library::unload() {
  Capture::check_unsafe_call();
  const auto modules = std::move(modules_);
  retire();
  for (const auto& [context, weak] : modules) {
    if (const auto module = weak.lock()) module->unload();
  }
}

}  // namespace cujit::sim::machine
