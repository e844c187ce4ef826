#pragma once

// An observed launch may first be tried on all threads, each with an observer of its own.

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "sim/exec/observer.hpp"

namespace cujit::sim {

class Grid;

/// Thrown to end a trial, by an observer or by the engine.
struct Mistrial : std::exception {};

class Trial {
 public:
  virtual ~Trial() = default;

  /// Several threads may call it at once.
  virtual std::unique_ptr<Observer> make_observer() = 0;
  /// Once no thread runs. If it is void, this undoes what it did to memory.
  virtual void end() = 0;

  std::atomic<bool> is_void = false;
};

/// Runs clusters in a grid until there are none left. `next` counts those that were taken.
using RunWorker = std::function<void(Grid& grid, std::atomic<std::uint64_t>& next)>;

/// Gives nothing if the trial was void. So it is after a fault, a stall, a stray access, or
/// anything that cannot be undone, such as a `printf`.
std::optional<LaunchResult> try_kernel(Grid& grid, WorkerPool& pool, unsigned workers,
                                       const RunWorker& run_worker);

}  // namespace cujit::sim
