#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "sim/exec/image.hpp"

/// The work that streams and graphs are made of.
namespace cujit::sim::machine {

class Condition;
class Context;
class Event;
class Function;
class Graph;
class GraphMemory;
class HostPages;
class Module;
class Stream;
struct Task;

/// Only orders other work.
struct Marker {};

struct KernelLaunch {
  std::shared_ptr<Module> module{};
  Function* function = nullptr;
  Dim3 grid{};
  Dim3 block{};
  unsigned shared_bytes = 0;
  std::vector<std::byte> parameters{};
  bool cooperative = false;
  int priority = 0;
  bool is_dependent = false;  ///< It may start before the launch before it has ended.
  Dim3 cluster_attribute{0, 0, 0};
  std::optional<Dim3> cluster{};  ///< By that, or by the kernel.
};

struct Copy {
  /// One end. `origin` is the address of the first byte copied.
  struct Side {
    std::uint64_t origin = 0;
    std::uint64_t pitch = 0;
    std::uint64_t slice_pitch = 0;
    bool pageable = false;
    bool host = false;
    std::shared_ptr<const HostPages> host_pages{};  ///< If it is registered memory.
    std::uint64_t shift = 0;                        ///< As `Allocation::shift`, here and below.
  };

  CUDA_MEMCPY3D shape{};
  Side from{};
  Side to{};
  std::shared_ptr<std::vector<std::byte>> staged{};  ///< Holds the source, if it was pageable.

  /// Checks the ranges. Fails with CUDA_ERROR_INVALID_VALUE.
  static Copy make(const CUDA_MEMCPY3D& shape);
  static Copy linear(CUmemorytype to_type, std::uint64_t to, CUmemorytype from_type,
                     std::uint64_t from, std::size_t bytes);
  [[nodiscard]] std::uint64_t bytes() const {
    return shape.WidthInBytes * shape.Height * shape.Depth;
  }
  /// Reads the source now, so that the program may change it.
  void stage();
  void run() const;
};

struct Fill {
  CUDA_MEMSET_NODE_PARAMS shape{};
  bool host = false;
  bool may_drop_pages = false;  ///< Whether they would come back as zeros.
  std::shared_ptr<const HostPages> host_pages{};
  std::uint64_t shift = 0;

  /// Checks the range and its alignment. Fails with CUDA_ERROR_INVALID_VALUE.
  static Fill make(const CUDA_MEMSET_NODE_PARAMS& shape);
  void run() const;
};

struct HostCall {
  CUhostFn function = nullptr;
  void* data = nullptr;
  bool even_after_error = false;
};

/// Unlike a HostCall, it also runs after an error.
struct StreamCallback {
  CUstreamCallback function = nullptr;
  CUstream stream = nullptr;
  void* data = nullptr;
};

/// cuStreamWriteValue, or with `wait` cuStreamWaitValue.
struct ValueAccess {
  std::uint64_t address = 0;
  std::uint64_t value = 0;
  unsigned bytes = 4;
  bool wait = false;
  unsigned condition = 0;  ///< A CUstreamWaitValue_flags.
  std::shared_ptr<const HostPages> host_pages{};
  std::uint64_t shift = 0;
};

struct PoolAlloc {
  std::uint64_t base = 0;
};
struct Free {
  std::uint64_t base = 0;
  std::uint64_t allocation_id = 0;
};
struct GraphAlloc {
  std::shared_ptr<GraphMemory> memory;
};
struct GraphFree {
  std::shared_ptr<GraphMemory> memory;
};

/// The machine's own code, which may queue more work behind its task.
struct Continuation {
  std::function<void(const std::shared_ptr<Task>&)> run;
};

// A graph's launch turns these four into markers, continuations and edges.
struct EventRecord {
  std::shared_ptr<Event> event;
};
struct EventWait {
  std::shared_ptr<Event> event;
};
struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct Conditional {
  enum class Kind : std::uint8_t { if_else, loop, selection };

  std::shared_ptr<Condition> condition;
  Kind kind = Kind::if_else;
  std::vector<std::shared_ptr<Graph>> bodies;
};

using Operation = std::variant<Marker, KernelLaunch, Copy, Fill, HostCall, StreamCallback,
                               ValueAccess, PoolAlloc, Free, GraphAlloc, GraphFree, Continuation,
                               EventRecord, EventWait, ChildGraph, Conditional>;

template <class... Kinds>
bool holds_any(const Operation& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

/// Whether `perform` takes no time and keeps the lock.
bool is_instant(const Operation& operation);
/// Does a task's work, releasing the machine's lock while that takes time.
void perform(Task& task);

}  // namespace cujit::sim::machine
