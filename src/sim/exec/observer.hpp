#pragma once

// The seam for checkers: all that a kernel does to memory and to order its threads.

#include <cstdint>
#include <span>
#include <vector>

#include "sim/exec/fault.hpp"
#include "sim/exec/instruction.hpp"
#include "sim/exec/launch.hpp"
#include "sim/exec/program.hpp"

namespace cujit::sim {

struct Frame;
class Warp;

/// Some lanes of one warp at one instruction. Lane l is thread `32 * warp + l` of its block,
/// counting x fastest.
struct Site {
  std::uint64_t block = 0;  ///< Counting x fastest.
  unsigned warp = 0;
  LaneMask lanes = 0;
  std::uint32_t location = 0;  ///< For `LaunchView::locate`.
};

/// In place of a block's index: the block that makes the access.
inline constexpr std::uint64_t own_block = UINT64_MAX;

struct Access {
  /// `global`, `constant`, `shared` or `local`. A generic access is reported once for each space
  /// that its lanes reach, with `.const` variables as `global`.
  Space space = Space::global;
  AccessKind kind = AccessKind::read;
  Ordering ordering = Ordering::weak;
  Scope scope = Scope::device;
  unsigned size = 0;
  /// By lane, within `space`. Shared addresses are the block's, and local ones the thread's.
  const std::uint64_t* addresses = nullptr;
  /// By lane, the `size` bytes that a write is about to store. Null for other kinds.
  const std::byte* const* values = nullptr;
  /// Whether an atomic may be the first to write its memory, as an exchange may.
  bool overwrites = false;
  std::uint64_t owner = own_block;  ///< The block of the cluster whose shared memory it is.
};

/// One side of an operation that goes on while its threads do: a copy's source or destination, or
/// the operands of a `wgmma`.
struct AsyncAccess {
  struct Range {
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    std::uint32_t lane = 0;  ///< The lane that it is for.
  };

  Space space = Space::shared;  ///< Or `global`.
  AccessKind kind = AccessKind::read;
  std::span<const Range> ranges{};
  std::uint64_t owner = own_block;  ///< As `Access::owner`.
  /// Whether it is in the async proxy, as `cp.async` and `st.async` are not.
  bool is_proxied = true;
  bool is_sent_away = false;  ///< Whether it is the source of a copy to another block.
};

/// A barrier at which arriving and waiting are separate steps. An `mbarrier` has its object's
/// shared address; the others have no object.
struct PhaseBarrier {
  /// `barrier.cluster`, for which any block of the cluster will do.
  static constexpr std::uint32_t of_cluster = UINT32_MAX;
  /// Plus a warpgroup's number: the end of that group's `wgmma` operations.
  static constexpr std::uint32_t of_warpgroup = UINT32_MAX - 8;

  std::uint64_t block = 0;
  std::uint32_t address = 0;
};

/// What an instruction did to a register that a `wgmma` was still using.
enum class EarlyUse : std::uint8_t { sum_read, sum_written, factor_written };
enum class TensorMapEvent : std::uint8_t { changed, acquired, used };

/// One thread's access, with all that a report says of it.
struct LaneAccess {
  std::uint64_t block = 0;
  unsigned thread = 0;
  std::uint32_t location = 0;
  const Frame* frame = nullptr;  ///< For `calls_leading_to`.
  Space space = Space::global;
  AccessKind kind = AccessKind::read;
  unsigned size = 0;
  std::uint64_t address = 0;  ///< Within `space`.
};

/// What an observer may ask while a launch runs.
class LaunchView {
 public:
  [[nodiscard]] virtual const LoadedImage& image() const = 0;
  [[nodiscard]] virtual const KernelInfo& kernel() const = 0;
  [[nodiscard]] virtual const Launch& launch() const = 0;
  [[nodiscard]] virtual CodeLocation locate(std::uint32_t location) const = 0;
  /// The exact bounds of all that a block may access in shared memory, in order of address: the
  /// system's reserved part, each variable, and the dynamic part.
  [[nodiscard]] virtual std::vector<Extent> shared_variables() const = 0;
  /// During a call with a Site: where the host keeps a shared or global address. Null for a global
  /// one that the device cannot reach.
  [[nodiscard]] virtual const std::byte* contents(Space space, std::uint64_t address) const = 0;
  /// During a call with a Site: the locations of the calls that led there, innermost first.
  [[nodiscard]] virtual std::vector<std::uint32_t> call_stack() const = 0;
  /// During a call with a Site: its warp.
  [[nodiscard]] virtual Warp& running() const = 0;
  /// The global memory that the launch itself provides for grid synchronisation.
  [[nodiscard]] virtual MemoryRange workspace() const = 0;

 protected:
  ~LaunchView() = default;
};

/// Called on one thread alone, in an order that depends only on the kernel and its input; but see
/// Trial. Several
/// blocks may be live at once: all those of a cluster begin before any of them runs, and others if
/// they wait for each other.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `view` lasts until `launch_end`, which is also called after a fault.
  virtual void launch_begin(const LaunchView& /*view*/) {}
  virtual void launch_end() {}
  virtual void block_begin(std::uint64_t /*block*/) {}
  virtual void block_end(std::uint64_t /*block*/) {}

  /// Before the access, and so before any fault that it causes.
  virtual void access(const Site& /*site*/, const Access& /*access*/) {}
  virtual void fence(const Site& /*site*/, Ordering /*ordering*/, Scope /*scope*/) {}

  /// Lanes reach a barrier. `waits` is false for `bar.arrive`. `threads` is the count that the
  /// instruction gives, or 0 for the whole block. `is_aligned` is true if all must use this one
  /// instruction, as with `__syncthreads`.
  virtual void barrier_arrive(const Site& /*site*/, unsigned /*barrier*/, unsigned /*threads*/,
                              bool /*waits*/, bool /*is_aligned*/) {}
  /// A barrier completes. Bit w of `warps` is set if warp w waited at it.
  virtual void barrier_release(std::uint64_t /*block*/, unsigned /*barrier*/,
                               std::uint32_t /*warps*/) {}

  /// All the lanes that a warp operation needs have met, and it is about to execute. `members`
  /// gives each lane's mask, which may name lanes that have exited. Only `bar.warp.sync` orders
  /// memory.
  virtual void warp_operation(const Site& /*site*/, const LaneMask* /*members*/,
                              bool /*orders_memory*/) {}
  /// After `warp_operation`, for a shuffle: the lane that each lane reads.
  virtual void shuffle(const Site& /*site*/, const LaneMask* /*members*/,
                       const std::uint32_t* /*origins*/) {}
  virtual void exit(const Site& /*site*/) {}
  /// After `Warp::follow`, before each instruction of that warp, until this returns false. The site
  /// has the lanes from before the guard, and `lanes` those from after it.
  virtual bool step(const Site& /*site*/, const Instruction& /*instruction*/,
                    const Lanes& /*lanes*/) {
    return false;
  }

  // These stand for the accesses to an `mbarrier` object too.
  virtual void phase_init(const Site& /*site*/, PhaseBarrier /*barrier*/) {}
  /// `ordering` is `release` or `relaxed`.
  virtual void phase_arrive(const Site& /*site*/, PhaseBarrier /*barrier*/, Ordering /*ordering*/) {
  }
  /// After the arrival or transfer that ends a phase.
  virtual void phase_complete(PhaseBarrier /*barrier*/) {}
  /// Only for lanes that find their phase complete.
  virtual void phase_wait(const Site& /*site*/, PhaseBarrier /*barrier*/) {}

  /// An asynchronous operation starts, after all that the lanes follow. It comes before any of its
  /// bytes are written, and the ranges are valid.
  virtual void async_issue(const Site& /*site*/, const AsyncAccess& /*access*/) {}
  /// It ends for the lanes of `waiters`, as if they had just made the access themselves. The
  /// location is that of the issue.
  virtual void async_wait(const Site& /*waiters*/, const AsyncAccess& /*access*/) {}
  /// It ends for those who wait for the current phase of `barrier`, which has yet to complete.
  virtual void async_signal(const Site& /*issue*/, const AsyncAccess& /*access*/,
                            PhaseBarrier /*barrier*/) {}

  /// Lanes use a register of the `wgmma` at `issue` before they have waited for it.
  virtual void early_use(const Site& /*site*/, EarlyUse /*use*/, const Site& /*issue*/) {}
  /// `fence.proxy.async`, if it covers shared memory.
  virtual void proxy_fence(const Site& /*site*/) {}
  /// For one lane, and a map at a generic address.
  virtual void tensor_map(const Site& /*site*/, TensorMapEvent /*event*/,
                          std::uint64_t /*address*/) {}
  /// The launch is about to end in a deadlock. `need` says what the phase lacks.
  virtual void endless_wait(const Site& /*site*/, PhaseBarrier /*barrier*/,
                            const std::string& /*need*/) {}

  /// `griddepcontrol.wait`
  virtual void dependency_wait(const Site& /*site*/) {}
};

/// Hears only of what is out of the ordinary, so a launch keeps its speed and its threads. They
/// may all call it at once. With one, shared variables lie apart from each other.
class BoundsObserver {
 public:
  virtual ~BoundsObserver() = default;

  /// An access is in shared or local memory, but in no variable. It goes ahead, as on hardware.
  virtual void strayed(const LaunchView& view, const LaneAccess& access, const Extent& nearest) = 0;
  /// An access is about to fault. `nearest` is for shared and local memory, and may have no name.
  virtual void refused(const LaunchView& view, const LaneAccess& access, const Extent& nearest) = 0;
  /// Called at least once for each range of global memory that the launch uses.
  virtual void reached(const LaunchView& view, const LaneAccess& access) = 0;
};

}  // namespace cujit::sim
