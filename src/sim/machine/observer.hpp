#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace cujit::sim {
class Observer;
struct LaunchResult;
}  // namespace cujit::sim

namespace cujit::sim::machine {

struct Allocation;
struct Task;

/// Sees what the machine does. Every call is made under the machine's lock.
class MachineObserver {
 public:
  virtual ~MachineObserver() = default;

  virtual void allocated(const Allocation& /*allocation*/) {}
  virtual void released(const Allocation& /*allocation*/) {}
  virtual void allocation_failed(int /*physical_device*/, std::size_t /*bytes*/) {}

  /// `after` is all that streams, events and graph edges put directly before `task`, whether or
  /// not it has finished.
  virtual void queued(const Task& /*task*/, std::span<const std::shared_ptr<Task>> /*after*/) {}
  virtual void started(const Task& /*task*/) {}
  virtual void finished(const Task& /*task*/) {}
  /// The calling thread has learnt that `task` is over.
  virtual void host_saw(const Task& /*task*/) {}
  /// The calling thread has learnt that a context's tasks up to `last_task_id` are over.
  virtual void host_saw_all(std::uint64_t /*context_id*/, std::uint64_t /*last_task_id*/) {}

  /// What the engine should show the accesses of a kernel to, if anything.
  virtual Observer* kernel_observer(const Task& /*task*/) { return nullptr; }
  virtual void kernel_ran(const Task& /*task*/, const LaunchResult& /*result*/) {}

  virtual void unsupported(const std::string& /*feature*/) {}
};

}  // namespace cujit::sim::machine
