#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "sim/exec/fault.hpp"
#include "sim/exec/lanewise.hpp"
#include "sim/exec/observer.hpp"
#include "sim/exec/run/stack.hpp"

namespace cujit::sim {

class Block;
class Grid;
struct WorkerCounts;

/// Thrown by a handler to end the launch.
struct Trap : std::runtime_error {
  Trap(FaultKind kind, unsigned lane, const std::string& message)
      : std::runtime_error{message}, kind{kind}, lane{lane} {}

  FaultKind kind;
  unsigned lane;
};

/// The ranges of global memory that a worker's instructions used last.
using RangeCache = std::array<MemoryRange, 64>;

/// Why a warp or a block stopped running.
enum class Pause : std::uint8_t {
  blocked,   ///< Each thread has exited, or waits for another.
  spinning,  ///< It polls memory that nothing is changing, or sleeps.
  busy,      ///< It has had its turn.
};

/// Lanes that stand at the same place, and are not running.
struct Path {
  enum class Wait : std::uint8_t {
    none,
    turn,        ///< They spin, so all the other lanes go first.
    barrier,     ///< At the instruction before `pc`, as with `collective`.
    collective,  ///< For the other lanes that a warp operation needs.
  };

  const Instruction* pc = nullptr;
  Frame* frame = nullptr;
  LaneMask lanes = 0;
  Wait wait = Wait::none;
  std::uint8_t barrier = 0;
};

/// 32 threads. Those at the same place run together; of several places, the deepest call and then
/// the lowest address goes first, which brings diverged lanes together again.
class Warp : public Lanes {
 public:
  /// What the lanes that wait at a barrier bring to it.
  struct Arrival {
    unsigned threads = 0;  ///< The count that the barrier expects, or 0 for the whole block.
    bool waits = true;
    LaneMask lanes = 0;
    LaneMask votes = 0;
  };

  Warp(Grid& grid, Block& block, RangeCache& ranges, unsigned index);

  /// Starts the kernel afresh.
  void start();
  /// Adds the thread-instructions that it executes to `count`. Throws Trap.
  Pause run(std::uint64_t& count);
  [[nodiscard]] bool is_blocked() const { return is_blocked_; }

  // For handlers. Each acts on the executing lanes, `mask`.
  void jump(const Instruction* target) {
    if (mask == active && target >= pc) {
      pc = target;
    } else if (mask == active && !has_yielded_ && budget_ > 1) {
      --budget_;
      pc = target;
    } else {
      diverge(target);
    }
  }
  /// Sends `lanes` on to another function.
  void transfer(LaneMask lanes, Frame& to, const Instruction* target);
  void exit();
  void wait_at_barrier(unsigned barrier, unsigned threads, bool waits, LaneMask votes);
  void wait_for_lanes();
  /// `lanes` give way, and execute this instruction again on their next turn.
  void retry(LaneMask lanes) { split(lanes, *frame, pc - 1, Path::Wait::turn); }
  /// Records a read that may be waiting for another thread's write.
  void note_poll(const Instruction& instruction, std::uint64_t address, std::uint64_t value);
  /// Makes the lanes give way at the end of their loop.
  void note_spin() {
    is_spinning_ = true;
    budget_ = 0;
  }
  /// Records that a wait has ended, so that the warp is not taken for idle.
  void note_progress() { has_progressed_ = true; }
  void sleep(std::uint64_t nanoseconds);
  /// Turns on `Observer::step`.
  void follow() {
    is_followed_ = true;
    stop_ = nullptr;
  }
  [[nodiscard]] bool is_followed() const { return is_followed_; }

  // For the block, and for warp operations that complete.
  [[nodiscard]] std::span<Path> paths() { return {paths_.data(), path_count_}; }
  /// Lets the lanes of `lanes` that wait go on.
  void release(LaneMask lanes);
  /// Points `banks`, `frame`, `pc` and `mask` at a waiting path's instruction.
  const Instruction& visit(const Path& path);

  [[nodiscard]] Site site(const Instruction& instruction) const;
  /// Where the instruction before `pc` stands, with the calls that led to it.
  [[nodiscard]] CodeLocation place() const;
  /// The fault for `trap`, at that place.
  [[nodiscard]] Fault explain(const Trap& trap) const;

  const Instruction* pc = nullptr;  ///< The next instruction.
  LaneMask active = 0;              ///< The running lanes, before an instruction's guard.
  LaneMask live = 0;                ///< Those that have not exited.
  Frame* frame = nullptr;
  Grid& grid;
  Block& block;
  RangeCache& ranges;
  Observer* const observer;
  BoundsObserver* const bounds;
  WorkerCounts* const counts;  ///< Those of the thread that makes and runs it.
  const std::uint64_t* const symbols;
  const unsigned index;
  Arrival arrival;
  bool has_polled_memory = false;                 ///< Since the cluster last cleared it.
  std::array<Row<std::uint32_t>, 3> thread_id{};  ///< `%tid`
  Stack stack;

 private:
  friend class NativeRunner;

  static constexpr int rounds_per_turn = 2048;

  struct Poll {
    std::uint64_t address = 0;
    std::uint64_t value = 0;
    unsigned repeats = 0;
  };

  void diverge(const Instruction* target);
  Path::Wait spend_budget();
  void park(const Path& path);
  /// Takes `lanes` out of the running path, to go on at `target`.
  void split(LaneMask lanes, Frame& to, const Instruction* target, Path::Wait wait,
             unsigned barrier = 0);
  bool select();
  /// Runs the selected lanes until they part, meet others or wait. Gives the instructions.
  std::uint64_t interpret();
  /// True if the warp has come to a barrier that it waits at.
  bool settle();
  bool wake_yielded();
  void show_step();

  const Instruction* stop_ = nullptr;  // The running path goes on while `pc` is below this.
  int budget_ = 0;                     // Loop rounds and calls until the warp's turn ends.
  bool has_yielded_ = false;
  bool is_blocked_ = false;
  bool is_followed_ = false;
  bool is_unsettled_ = false;
  bool is_spinning_ = false;
  bool has_polled_ = false;
  bool has_progressed_ = false;
  bool polls_in_use_ = false;
  bool turn_is_over_ = false;
  unsigned turns_ = 0;
  std::uint64_t wake_time_ = 0;
  LaneMask present_ = 0;
  std::size_t path_count_ = 0;
  std::array<Path, warp_size> paths_{};
  std::array<Poll, 8> polls_{};
};

/// Every handler runs on a Warp; those that use only registers see just its Lanes.
inline Warp& warp_of(Lanes& lanes) { return static_cast<Warp&>(lanes); }

}  // namespace cujit::sim
