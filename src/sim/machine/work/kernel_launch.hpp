#pragma once

#include <span>

#include "sim/machine/work/operation.hpp"

namespace cujit::sim::machine {

/// A launch as a program describes it.
struct LaunchRequest {
  CUfunction function = nullptr;
  Dim3 grid{};
  Dim3 block{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  bool cooperative = false;
};

/// Checks a request against the kernel's limits and the device's, and copies its arguments.
/// `context` is where a library's kernel is to run; null means the current one.
KernelLaunch prepare_launch(const LaunchRequest& request, Context* context);
/// Fails, and changes nothing, if the blocks of a cooperative launch cannot all be resident at
/// once.
void set_cooperative(KernelLaunch& launch, bool cooperative);
/// Fails, and changes nothing, if the shape does not suit the launch. Zeros stand for no attribute.
void set_cluster(KernelLaunch& launch, Dim3 attribute);
/// Attributes that only tune performance are ignored.
void apply_attribute(KernelLaunch& launch, CUlaunchAttributeID id,
                     const CUlaunchAttributeValue& value);
void launch_kernel(Stream& stream, const LaunchRequest& request,
                   std::span<const CUlaunchAttribute> attributes = {});

/// Runs the kernel. A fault is printed, and becomes the context's sticky error.
void run_launch(const Task& task, const KernelLaunch& launch);

}  // namespace cujit::sim::machine
