#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "sim/exec/device_services.hpp"
#include "sim/exec/fault.hpp"
#include "sim/exec/loaded_image.hpp"
#include "sim/exec/worker_pool.hpp"

namespace cujit::sim {

class BoundsObserver;
class LaunchCounts;
class NativeEngine;
class Observer;
class Trial;

/// One launch. The caller has checked it against the device's limits and the kernel's.
struct Launch {
  Dim3 grid{};
  Dim3 block{};
  std::size_t dynamic_shared_bytes = 0;
  /// Laid out as `KernelInfo::parameters` says; bytes that it lacks read as zero.
  std::span<const std::byte> parameters{};
  bool cooperative = false;
  /// Bytes a thread has for recursion and `alloca`, beyond what the kernel is known to need.
  std::size_t stack_limit = 1024;
  unsigned sm_count = 108;
  /// Polled while the kernel runs. Setting it ends the launch with `FaultKind::cancelled`.
  const std::atomic<bool>* cancel = nullptr;
  /// Sees what the kernel does. With one, the launch runs on its caller alone, in a fixed order.
  Observer* observer = nullptr;
  BoundsObserver* bounds = nullptr;
  /// Without one, or when it is observed or counted, it is only interpreted.
  NativeEngine* engine = nullptr;
  /// Unless it is 0, shuffles the order in which a block's warps take turns.
  unsigned seed = 0;
  /// Set once the launch seems to wait for something outside itself.
  std::atomic<bool>* is_stalled = nullptr;
  Dim3 cluster{1, 1, 1};  ///< In blocks.
  bool has_explicit_clusters = false;
  /// If it is given and does not turn out void, `observer` is never called.
  Trial* trial = nullptr;
  bool is_on_trial = false;
  /// Where the image's probes count, if it has any. Only the interpreter runs those.
  LaunchCounts* counts = nullptr;
};

struct LaunchResult {
  std::optional<Fault> fault;
  std::uint64_t thread_instructions = 0;
  Census standing{};  ///< If it was cancelled: the threads of the blocks that had started.
};

/// Runs `kernel`, one of `image`'s, to its end or its first fault. Several threads may call this at
/// once; each call makes progress whatever the others do.
LaunchResult run_kernel(const LoadedImage& image, const KernelInfo& kernel, const Launch& launch,
                        DeviceServices& device, WorkerPool& pool);

}  // namespace cujit::sim
