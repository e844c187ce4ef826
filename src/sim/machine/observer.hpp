#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace cujit::sim {
class Image;
struct InjectedFault;
struct Launch;
struct LaunchResult;
struct PtxSource;
}  // namespace cujit::sim

namespace cujit::sim::machine {

class Device;
class Machine;
class Object;
struct Allocation;
struct Task;

/// Sees what the machine does. Every call is made under the machine's lock.
class MachineObserver {
 public:
  virtual ~MachineObserver() = default;

  /// The program has called cuInit, and not yet with success.
  virtual void initializing() {}

  virtual void allocated(const Allocation& /*allocation*/) {}
  /// The host is about to wait for the work that may use an allocation, and then free it.
  virtual void freeing(const Allocation& /*allocation*/) {}
  virtual void released(const Allocation& /*allocation*/) {}
  /// Other processes may use it from now on.
  virtual void exported(const Allocation& /*allocation*/) {}
  /// The program has unmapped registered memory that work needs.
  virtual void host_pages_lost(std::uint64_t /*base*/) {}
  virtual void allocation_failed(int /*physical_device*/, std::size_t /*bytes*/) {}

  /// The program gets, or gives up, a handle that it has to destroy.
  virtual void published(const Object& /*object*/) {}
  virtual void unpublished(const Object& /*object*/) {}

  /// `after` is all that streams, events and graph edges put directly before `task`, whether or
  /// not it has finished.
  virtual void queued(const Task& /*task*/, std::span<const std::shared_ptr<Task>> /*after*/) {}
  /// A task that has not started gets one more to follow.
  virtual void ordered(const Task& /*task*/, const Task& /*earlier*/) {}
  /// All that it follows has finished.
  virtual void ready(const Task& /*task*/) {}
  /// Whether a task that takes no time should get a thread all the same. `started` may then wait.
  virtual bool holds_back(const Task& /*task*/) { return false; }
  virtual void started(const Task& /*task*/) {}
  virtual void finished(const Task& /*task*/) {}
  /// The calling thread has learnt that `task` is over.
  virtual void host_saw(const Task& /*task*/) {}
  /// The calling thread has learnt that a context's tasks up to `last_task_id` are over.
  virtual void host_saw_all(std::uint64_t /*context_id*/, std::uint64_t /*last_task_id*/) {}

  /// PTX has become an image, which may never be loaded or launched.
  virtual void built(const Image& /*image*/, std::span<const PtxSource> /*sources*/) {}
  /// May give a kernel that is about to run its observers.
  virtual void configure(const Task& /*task*/, Launch& /*launch*/) {}
  virtual void kernel_ran(const Task& /*task*/, const LaunchResult& /*result*/) {}

  /// A device has just got its sticky error.
  virtual void faulted(const Device& /*device*/) {}

  virtual void unsupported(const std::string& /*feature*/) {}
  virtual void injected(const InjectedFault& /*fault*/) {}
  /// A launch of a kernel that has no PTX is about to fail.
  virtual void launch_refused(const std::string& /*kernel*/) {}
};

/// Gives a new machine, which has read its settings, its observers. The machine knows none of them:
/// this is defined in sim/process, which puts the parts together.
void attach_observers(Machine& machine);

}  // namespace cujit::sim::machine
