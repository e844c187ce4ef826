#pragma once

#include <atomic>

#include "platform/process.hpp"

namespace cujit::detail {

/// The process's one `T`. It is never destroyed, since other threads and static objects may outlive
/// `main`. A forked child gets a new one: the parent's may be locked by a thread that it lacks.
template <class T>
T& per_process() {
  struct Instance {
    int owner;
    Instance* inherited;  // Kept reachable for leak checkers.
    T value{};
  };
  static std::atomic<Instance*> current{nullptr};

  const int self = platform::process_id();
  Instance* instance = current.load(std::memory_order_acquire);
  if (instance == nullptr || instance->owner != self) {
    auto* fresh = new Instance{self, instance};
    if (current.compare_exchange_strong(instance, fresh)) return fresh->value;
    delete fresh;
  }
  return instance->value;
}

}  // namespace cujit::detail
