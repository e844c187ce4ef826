#pragma once

// What an Image holds: the IR, and each of its functions assembled for the interpreter.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include <memory>
#include "sim/exec/fault.hpp"
#include "sim/exec/image.hpp"
#include "sim/exec/instruction.hpp"
#include "sim/ir/program.hpp"

namespace cujit::sim {

class Probes;

/// A unit of register storage, aligned for vector instructions.
struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

/// Where an IR register lives. Before `first` and after `last` in the code, others may.
struct Home {
  std::uint32_t offset = 0;
  std::uint32_t first = UINT32_MAX;
  std::uint32_t last = 0;
};

struct Routine {
  const ir::Function* function = nullptr;
  std::vector<Instruction> code;
  std::vector<Slot> operands;         ///< What `Instruction::operands` points into.
  std::vector<std::uint32_t> starts;  ///< Of each block in `code`, and then the end.
  std::vector<Home> homes;            ///< By register.
  std::uint64_t register_bytes = 0;
};

struct Tier;

/// It points into itself, so it stays where it is made.
struct Program : ir::Program {
  /// Throws PtxError past a limit.
  Program(ir::Program lowered, Counting counting);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  std::vector<Routine> routines;     ///< By function.
  std::vector<CacheLine> constants;  ///< The bank of that name.
  /// Null unless it counts. Then the routines have steps that are not in the IR.
  std::shared_ptr<const Probes> probes;

  /// For the NativeEngine: by routine, block size and dynamic shared memory.
  using TierKey = std::tuple<const Routine*, unsigned, unsigned, unsigned, std::uint64_t>;
  mutable std::mutex tiers_mutex;
  mutable std::map<TierKey, std::shared_ptr<Tier>> tiers;
};

}  // namespace cujit::sim
