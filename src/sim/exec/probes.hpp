#pragma once

// The steps that count what a kernel does. A program has them only if it was built to.

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "sim/exec/image.hpp"
#include "sim/exec/instruction.hpp"
#include "sim/ir/program.hpp"

namespace cujit::sim {

/// One counting step. It adds to the slots from `slot` on, which its kind's enumeration names.
struct Probe {
  enum class Kind : std::uint8_t { reach, branch, access, cases };
  enum Reach : std::uint8_t { warps, threads, reach_slots };
  /// The last two count threads.
  enum Branch : std::uint8_t { decisions, splits, taken, passed, branch_slots };
  /// After `decisions` and `splits`, `cases` counts the threads of each arm.
  static constexpr unsigned first_arm = 2;
  /// For an atomic, `global` and `shared` count threads and not requests.
  enum Access : std::uint8_t {
    global,
    sectors,
    excess,
    shared,
    conflicts,
    local_bytes,
    access_slots
  };

  Kind kind = Kind::reach;
  std::uint32_t block = 0;
  /// What it comes before and counts: instructions that the same lanes run together, or just one.
  std::span<const ir::Instruction> code{};
  /// What it reads. The variant of an access is the lanes that may take part.
  ir::Instruction step{};
  std::uint32_t slot = 0;
};

class Probes {
 public:
  /// `program` must stay where it is.
  Probes(const ir::Program& program, Counting counting);

  /// In the order of the code. The first counts the function's calls.
  [[nodiscard]] std::span<const Probe> of(std::size_t function) const { return probes_[function]; }
  /// How many slots a launch needs. Kernels cannot call each other, so they reuse the same ones.
  [[nodiscard]] std::size_t slots_for(std::uint32_t kernel_function) const {
    return ends_[kernel_function];
  }

 private:
  std::vector<std::vector<Probe>> probes_;
  std::vector<std::uint32_t> ends_;
};

/// The interpreter's step for a probe, but for its operands.
Instruction assemble_probe(const Probe& probe);

/// One thread's part of the counts.
struct WorkerCounts {
  /// What an access cost, to be used again for the next whose lanes lie the same way.
  struct alignas(32) Pattern {
    std::array<std::uint64_t, warp_size> distances{};
    std::uint64_t key = 0;
    std::array<std::uint32_t, Probe::access_slots> costs{};
  };

  std::vector<std::uint64_t> slots;
  std::array<Pattern, 64> patterns{};
};

/// What one launch counts. Any thread may call anything.
class LaunchCounts {
 public:
  explicit LaunchCounts(std::size_t slots) : slots_{slots} {}

  WorkerCounts& of_this_thread();
  /// These two are for when no worker runs.
  void start_over() { workers_.clear(); }
  [[nodiscard]] std::vector<std::uint64_t> totals() const;

 private:
  std::size_t slots_;
  std::mutex mutex_;
  std::map<std::thread::id, WorkerCounts> workers_;
};

}  // namespace cujit::sim
