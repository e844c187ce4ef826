#include "sim/machine/work/kernel_launch.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>

#include "sim/exec/launch.hpp"
#include "sim/machine/code/failed_loads.hpp"
#include "sim/machine/code/module.hpp"
#include "sim/machine/graph/capture.hpp"
#include "sim/machine/graph/condition.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/host_faults.hpp"
#include "sim/machine/memory/host_pages.hpp"
#include "sim/machine/memory/view.hpp"
#include "sim/machine/work/clusters.hpp"
#include "sim/machine/work/engine.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {
namespace {

/// `first` is the limit on x; those on y and z follow it.
bool fits(Dim3 size, const Device& device, CUdevice_attribute first) {
  const int* limit = &device.profile.attributes[first];
  return size.x != 0 && size.y != 0 && size.z != 0 && std::cmp_less_equal(size.x, limit[0]) &&
         std::cmp_less_equal(size.y, limit[1]) && std::cmp_less_equal(size.z, limit[2]);
}

std::vector<std::byte> pack_arguments(const KernelInfo& kernel, const LaunchRequest& request) {
  require(request.parameters == nullptr || request.extra == nullptr);
  std::vector<std::byte> packed(kernel.parameter_bytes);
  if (request.extra == nullptr) {
    require(request.parameters != nullptr || kernel.parameters.empty());
    void** argument = request.parameters;
    for (const ParameterInfo& parameter : kernel.parameters) {
      require(*argument != nullptr);
      std::memcpy(packed.data() + parameter.offset, *argument++, parameter.size);
    }
    return packed;
  }
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (void** option = request.extra; *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(option[1]);
    } else {
      require(*option == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = deref(static_cast<const std::size_t*>(option[1]));
    }
  }
  require(packed.empty() || (buffer != nullptr && size != 0));
  require(size <= packed.size(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  if (buffer != nullptr) std::copy_n(buffer, size, packed.data());
  return packed;
}

class Services final : public DeviceServices {
 public:
  explicit Services(const Task& task) : task_{task}, context_{*task.context} {}

  MemoryRange find_range(std::uint64_t address) override {
    const std::lock_guard lock{machine_.mutex};
    Allocation* found = machine_.memory.find(address);
    if (found == nullptr || !found->mapped || !found->is_reachable_from(context_)) return {};
    if (found->host_pages) {
      if (!registered.contains(found->id) && !found->host_pages->are_intact()) {
        cause = "\n  because " + found->host_pages->describe_loss();
        notify(&MachineObserver::host_pages_lost, found->base);
        return {};
      }
      registered.emplace(found->id, found->host_pages);
      WorkingFor::set(&context_);
    }
    found->touched = true;
    return {found->base, found->base + found->size,
            !found->is_read_only() && (found->read_only_mask & context_.device.mask()) == 0,
            found->shift};
  }

  std::uint64_t heap_allocate(std::size_t bytes) override {
    const std::lock_guard lock{machine_.mutex};
    const std::size_t limit = context_.limit(CU_LIMIT_MALLOC_HEAP_SIZE);
    if (bytes == 0 || bytes > limit || context_.heap_used + bytes > limit) return 0;
    try {
      const Allocation& block = machine_.memory.add({.kind = MemoryKind::heap,
                                                     .size = bytes,
                                                     .device = &context_.device,
                                                     .context = &context_});
      context_.heap_used += bytes;
      return block.base;
    } catch (const Failure&) {
      return 0;
    }
  }

  bool heap_free(std::uint64_t address) override {
    const std::lock_guard lock{machine_.mutex};
    const Allocation* block = machine_.memory.find(address);
    if (block == nullptr || block->kind != MemoryKind::heap || block->base != address ||
        block->context != &context_) {
      return false;
    }
    context_.heap_used -= block->size;
    machine_.memory.remove(*block);
    return true;
  }

  const Texture* find_texture(std::uint64_t handle) override {
    const std::lock_guard lock{machine_.mutex};
    auto& view = views_[handle];
    if (!view) view = View::for_kernel(task_, handle);
    return view ? &view->texture : nullptr;
  }

  bool set_condition(std::uint64_t handle, unsigned value) override {
    const std::lock_guard lock{machine_.mutex};
    return Condition::set(context_, handle, value);
  }

  void print(std::string_view text) override {
    std::fwrite(text.data(), 1, text.size(), stdout);
    printed = true;
  }

  void print_assertion(std::string_view text) override {
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  std::atomic<bool> printed{false};
  std::string cause;  ///< A line to add to a fault, if the machine knows more than the engine.
  /// The registered memory that it has used, by id. Each is checked at its first use, and at the
  /// end.
  std::map<std::uint64_t, std::shared_ptr<const HostPages>> registered;

 private:
  Machine& machine_ = Machine::get();
  const Task& task_;
  Context& context_;
  std::map<std::uint64_t, std::shared_ptr<const View>> views_;
};

CUresult sticky_error_for(FaultKind kind) {
  switch (kind) {
    case FaultKind::illegal_address:
    case FaultKind::stack_overflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case FaultKind::misaligned_address: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case FaultKind::invalid_address_space: return CUDA_ERROR_INVALID_ADDRESS_SPACE;
    case FaultKind::invalid_pc: return CUDA_ERROR_INVALID_PC;
    case FaultKind::illegal_instruction:
    case FaultKind::unsupported: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case FaultKind::assertion: return CUDA_ERROR_ASSERT;
    case FaultKind::deadlock: return CUDA_ERROR_LAUNCH_TIMEOUT;
    default: return CUDA_ERROR_LAUNCH_FAILED;
  }
}

}  // namespace

KernelLaunch prepare_launch(const LaunchRequest& request, Context* context) {
  if (Object::from_handle(request.function) == nullptr) note_launch_of_nothing();
  Function& function = Function::resolve(request.function, context);
  const Device& device = function.module.context->device;
  require(fits(request.grid, device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
          fits(request.block, device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X));
  require(std::cmp_less_equal(request.block.volume(),
                              function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)));
  require(function.info.exact_threads.value_or(request.block) == request.block);
  require(std::cmp_less_equal(request.shared_bytes,
                              function.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)));
  require(
      std::cmp_less_equal(function.info.shared_bytes,
                          device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)));
  KernelLaunch launch{function.module.share(),
                      &function,
                      request.grid,
                      request.block,
                      request.shared_bytes,
                      pack_arguments(function.info, request)};
  set_cooperative(launch, request.cooperative);
  set_cluster(launch, launch.cluster_attribute);
  return launch;
}

void set_cooperative(KernelLaunch& launch, bool cooperative) {
  if (cooperative) {
    const std::int64_t per_multiprocessor =
        launch.function->occupancy(static_cast<int>(launch.block.volume()), launch.shared_bytes);
    const int multiprocessors =
        launch.module->context->device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    require(std::cmp_less_equal(launch.grid.volume(), per_multiprocessor * multiprocessors),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  }
  launch.cooperative = cooperative;
}

void set_cluster(KernelLaunch& launch, Dim3 attribute) {
  launch.cluster = cluster_shape(*launch.function, launch.grid, attribute);
  launch.cluster_attribute = attribute;
}

void apply_attribute(KernelLaunch& launch, CUlaunchAttributeID id,
                     const CUlaunchAttributeValue& value) {
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    set_cooperative(launch, value.cooperative != 0);
  } else if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) {
    launch.priority = value.priority;
  } else if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
    launch.is_dependent = value.programmaticStreamSerializationAllowed != 0;
  } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    set_cluster(launch, {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z});
  }
#if CUDA_VERSION >= 12040
  if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
      value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    fail_unsupported("a kernel node that the device can update");
  }
#endif
}

void launch_kernel(Stream& stream, const LaunchRequest& request,
                   std::span<const CUlaunchAttribute> attributes) {
  const auto alive = stream.share();
  this_thread().unknown_binaries = 0;  // No later load is their fallback.
  try {
    KernelLaunch launch = prepare_launch(request, stream.context.get());
    require(launch.module->context == stream.context, CUDA_ERROR_INVALID_HANDLE);
    std::vector<std::shared_ptr<Event>> events;
    for (const auto& [id, padding, value] : attributes) {
      apply_attribute(launch, id, value);
      // These events may fire at any time up to the kernel's end.
      if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
        events.push_back(Event::get(value.programmaticEvent.event).share());
      }
#if CUDA_VERSION >= 12030
      if (id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
        events.push_back(Event::get(value.launchCompletionEvent.event).share());
      }
#endif
    }
    launch.cluster = final_cluster_shape(*launch.function, launch.grid, launch.cluster_attribute);
    stream.submit(std::move(launch));
    for (const auto& event : events) event->record(stream, false);
  } catch (const Failure& failure) {
    // A capture would be missing this kernel.
    if (stream.capture) stream.capture->invalidate(failure.code());
    Ledger::add(ledger().counters(stream.context->device.physical_index).refused_launches, 1);
    // A GPU would have run it.
    if (failure.code() == CUDA_ERROR_NOT_SUPPORTED) ledger().fail_run();
    throw;
  }
}

void run_launch(const Task& task, const KernelLaunch& launch) {
  Context& context = *task.context;
  Launch description{.grid = launch.grid,
                     .block = launch.block,
                     .dynamic_shared_bytes = launch.shared_bytes,
                     .parameters = launch.parameters,
                     .cooperative = launch.cooperative,
                     .stack_limit = context.limit(CU_LIMIT_STACK_SIZE),
                     .sm_count = task.stream != nullptr && task.stream->green_context != nullptr
                                     ? task.stream->multiprocessors
                                     : static_cast<unsigned>(context.device.attribute(
                                           CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
                     .cancel = context.device.cancel.get()};
  if (launch.cluster) {
    const auto [x, y, z] = description.cluster = *launch.cluster;
    description.has_explicit_clusters = true;
    if (launch.function->info.blocks_are_clusters)
      description.grid = {launch.grid.x * x, launch.grid.y * y, launch.grid.z * z};
  }
  for (MachineObserver* observer : Machine::get().observers) observer->configure(task, description);
  description.engine = chosen_engine();
  description.seed = Machine::get().config.seed;
  WorkerPool& workers = Machine::get().block_workers();
  Services services{task};
  LaunchResult result;
  {
    const WorkingFor working{context};
    const Unlocked unlocked;
    result =
        run_kernel(launch.module->loaded(), launch.function->info, description, services, workers);
    if (services.printed) std::fflush(stdout);
  }
  notify(&MachineObserver::kernel_ran, task, result);
  if (!result.fault) {
    for (const auto& [id, pages] : services.registered) pages->fault_if_lost(context);
  } else if (result.fault->kind != FaultKind::cancelled) {
    const CUresult code = sticky_error_for(result.fault->kind);
    tell_user(std::string{error_name(code)} + ": " + result.fault->to_string() + services.cause);
    // These two are the simulator's failures, which no program means to cause.
    if (result.fault->kind == FaultKind::unsupported ||
        result.fault->kind == FaultKind::out_of_memory)
      ledger().fail_run();
    context.poison(code);
  } else if (Machine::get().scheduler.is_halted()) {
    tell_user("of the threads of " + demangle(launch.function->info.name) + " that have started," +
              result.standing.to_string());
  }
}

}  // namespace cujit::sim::machine
