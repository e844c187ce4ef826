#include <limits>

#include <cujit/error.hpp>
#include <cujit/format.hpp>
#include <cujit/stream.hpp>

#include "core/allocation.hpp"
#include "core/context_state.hpp"
#include "core/module_state.hpp"
#include "core/prepared_launch.hpp"
#include "core/stream_state.hpp"

namespace cujit::detail {
namespace {

bool is_within(const Dim3& size, const Dim3& limit) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

std::int64_t divide_up(std::int64_t count, std::int64_t by) {
  return count / by + (count % by != 0 ? 1 : 0);
}

std::array<unsigned, 3> narrow(const Dim3& size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
          static_cast<unsigned>(size.z)};
}

[[noreturn]] void refuse(const Kernel& kernel, const std::string& reason, SourceLocation at) {
  throw ArgumentError{fmt::format("{}: {}", kernel.signature(), reason), at};
}

/// Finds which limit the configuration is over.
[[noreturn]] void refuse_shape(const Kernel& kernel, const Dim3& grid, const Dim3& block,
                               SourceLocation at) {
  const DeviceLimits& limits = kernel.context().state().limits;
  const auto check_axes = [&](const char* what, const Dim3& size, const Dim3& limit) {
    for (const auto& [axis, member] :
         {std::pair{'x', &Dim3::x}, std::pair{'y', &Dim3::y}, std::pair{'z', &Dim3::z}}) {
      if (size.*member <= 0) {
        refuse(kernel, fmt::format("{}.{} is {}, but must be at least 1", what, axis, size.*member),
               at);
      }
      if (size.*member > limit.*member) {
        refuse(kernel,
               fmt::format("{0}.{1} is {2}, over the device's limit of {3} (max_{0}_dim_{1})", what,
                           axis, size.*member, limit.*member),
               at);
      }
    }
  };
  check_axes("block", block, limits.block);
  check_axes("grid", grid, limits.grid);
  refuse(kernel,
         block.volume() > limits.block_threads
             ? fmt::format("a block of {} threads is over the device's limit of {} "
                           "(max_threads_per_block)",
                           block.volume(), limits.block_threads)
             : fmt::format("a block of {} threads is over this kernel's limit of {} "
                           "(max_threads_per_block, set by its registers or __launch_bounds__)",
                           block.volume(), kernel.state().max_threads),
         at);
}

void check_cluster(const Kernel& kernel, const Dim3& grid, const Dim3& cluster, SourceLocation at) {
  const Device& device = kernel.context().device();
  if (kernel.context().state().limits.arch < Arch{9, 0}) {
    refuse(kernel, fmt::format("clusters need sm_90 or later, and {} is {}", device, device.arch()),
           at);
  }
  if (!is_within(cluster, grid) || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    refuse(kernel, fmt::format("the grid {} is not a multiple of the cluster {}", grid, cluster),
           at);
  }
}

[[noreturn]] void throw_launch_error(CUresult result, const char* call, const Kernel& kernel,
                                     const PreparedLaunch& launch, SourceLocation at) {
  if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
    const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
    const int resident =
        kernel.max_active_blocks(threads, launch.shared_bytes, at) *
        kernel.context().device().attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, at);
    throw_driver_error(
        result, call,
        fmt::format("At most {} such blocks of {} are resident at once.", resident, kernel.name()),
        at);
  }
  throw_driver_error(result, call, at);
}

void enqueue(const Kernel& kernel, const LaunchConfig& config, const PreparedLaunch& launch,
             CUstream stream, SourceLocation at) {
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  CUfunction function = kernel.state().function;
  if (!config.cooperative && !config.cluster) {
    const CUresult result = driver(at).cuLaunchKernel_(
        function, grid[0], grid[1], grid[2], block[0], block[1], block[2], launch.shared_bytes,
        stream, launch.parameters, nullptr);
    if (result != CUDA_SUCCESS) throw_launch_error(result, "cuLaunchKernel", kernel, launch, at);
    return;
  }

  LaunchAttributes attributes{config};
  const CUlaunchConfig full{grid[0],
                            grid[1],
                            grid[2],
                            block[0],
                            block[1],
                            block[2],
                            launch.shared_bytes,
                            stream,
                            attributes.list.data(),
                            attributes.count};
  const CUresult result = driver(at).cuLaunchKernelEx_(&full, function, launch.parameters, nullptr);
  if (result != CUDA_SUCCESS) throw_launch_error(result, "cuLaunchKernelEx", kernel, launch, at);
}

void submit(Timeline& timeline, const Kernel& kernel, const LaunchConfig& config,
            const PreparedLaunch& launch, std::span<const Argument> arguments, SourceLocation at) {
  if (launch.is_empty()) return;
  const StreamScope scope{timeline, at};
  Uses uses{timeline, at};
  uses.add(&kernel.module().state());
  for (const Argument& argument : arguments) uses.add(argument.record);
  enqueue(kernel, config, launch, timeline.stream(), at);
}

}  // namespace

PreparedLaunch::PreparedLaunch(const Context& context, const Kernel& kernel,
                               const LaunchConfig& config, SourceLocation at) {
  if (kernel.context() != context) {
    refuse(kernel,
           fmt::format("the kernel is loaded in {}, but the stream belongs to {}.\n"
                       "Get the kernel for the stream's context.",
                       kernel.context(), context),
           at);
  }
  KernelState& state = kernel.state();
  state.allow_shared(context, config.shared_bytes, at);
  shared_bytes = static_cast<unsigned>(config.shared_bytes);

  Dim3 blocks = config.grid;
  Dim3 threads = config.block;
  if (config.threads) {
    if (*config.threads == 0) return;
    if (*config.threads < 0) {
      refuse(kernel, fmt::format("cannot cover {} threads", *config.threads), at);
    }
    threads = state.best_block_size(context, config.shared_bytes, at);
    blocks = divide_up(*config.threads, threads.x);
    if (config.cluster && config.cluster->x > 0) {
      blocks.x = divide_up(blocks.x, config.cluster->x) * config.cluster->x;
    }
  }

  const DeviceLimits& limits = context.state().limits;
  if (!is_within(threads, limits.block) || !is_within(blocks, limits.grid) ||
      threads.volume() > state.max_threads) {
    refuse_shape(kernel, blocks, threads, at);
  }
  if (config.cluster) check_cluster(kernel, blocks, *config.cluster, at);
  grid = narrow(blocks);
  block = narrow(threads);
}

PreparedLaunch::PreparedLaunch(const Context& context, const Kernel& kernel,
                               const LaunchConfig& config, const ArgumentList& arguments,
                               SourceLocation at)
    : PreparedLaunch{context, kernel, config, at} {
  kernel.state().check(arguments, at);

  parameters = pointers_.data();
  if (arguments.count > pointers_.size()) {
    thread_local std::vector<void*> many;
    many.resize(arguments.count);
    parameters = many.data();
  }
  for (std::size_t i = 0; i < arguments.count; ++i) {
    const Argument& argument = arguments.values[i];
    parameters[i] = const_cast<void*>(argument.bytes != nullptr ? argument.bytes : &argument.word);
    if (argument.record != nullptr && !argument.record->is_reachable_from(context)) {
      refuse(kernel,
             fmt::format("argument {} {}", i + 1, argument.record->why_unreachable_from(context)),
             at);
    }
  }
}

LaunchAttributes::LaunchAttributes(const LaunchConfig& config) {
  if (config.cooperative) {
    CUlaunchAttribute& attribute = list[count++];
    attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attribute.value.cooperative = 1;
  }
  if (config.cluster) {
    CUlaunchAttribute& attribute = list[count++];
    const auto [x, y, z] = narrow(*config.cluster);
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {x, y, z};
  }
}

}  // namespace cujit::detail

namespace cujit {

LaunchConfig cover(const Dim3& threads, const Dim3& block, SourceLocation at) {
  if (threads.x < 0 || threads.y < 0 || threads.z < 0 || block.x < 1 || block.y < 1 ||
      block.z < 1) {
    throw ArgumentError{fmt::format("cannot cover {} threads with blocks of {}", threads, block),
                        at};
  }
  if (threads.x == 0 || threads.y == 0 || threads.z == 0) return cover(0);
  using detail::divide_up;
  return {.grid = {divide_up(threads.x, block.x), divide_up(threads.y, block.y),
                   divide_up(threads.z, block.z)},
          .block = block};
}

void Stream::launch_list(const Kernel& kernel, const LaunchConfig& config,
                         const detail::ArgumentList& arguments, SourceLocation at) const {
  detail::Timeline& timeline = state_->timeline();
  const detail::PreparedLaunch launch{timeline.context(), kernel, config, arguments, at};
  detail::submit(timeline, kernel, config, launch, {arguments.values, arguments.count}, at);
}

void Stream::launch_raw(const Kernel& kernel, const LaunchConfig& config, void** arguments,
                        SourceLocation at) const {
  detail::Timeline& timeline = state_->timeline();
  detail::PreparedLaunch launch{timeline.context(), kernel, config, at};
  launch.parameters = arguments;
  detail::submit(timeline, kernel, config, launch, {}, at);
}

}  // namespace cujit
