#pragma once

// A routine's control flow as native code sees it, and which registers are live where.

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/exec/program.hpp"

namespace cujit::sim::native {

using ir::Opcode;

class RegisterSet {
 public:
  explicit RegisterSet(std::size_t registers = 0) : words_(registers / 64 + 1) {}

  [[nodiscard]] bool has(std::uint32_t index) const {
    return (words_[index / 64] >> index % 64 & 1U) != 0;
  }
  void add(std::uint32_t index) { words_[index / 64] |= std::uint64_t{1} << index % 64; }
  void remove(std::uint32_t index) { words_[index / 64] &= ~(std::uint64_t{1} << index % 64); }
  void add(const RegisterSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  }
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (std::uint32_t i = 0; i < words_.size(); ++i) {
      for (std::uint64_t word = words_[i]; word != 0; word &= word - 1) {
        visit(i * 64 + static_cast<std::uint32_t>(std::countr_zero(word)));
      }
    }
  }
  friend bool operator==(const RegisterSet&, const RegisterSet&) = default;

 private:
  std::vector<std::uint64_t> words_;
};

inline constexpr std::uint32_t no_segment = UINT32_MAX;

/// A block of the IR, or the part of one up to an instruction that the interpreter steps.
struct Segment {
  std::uint32_t begin = 0;  ///< Positions in the routine's code.
  std::uint32_t end = 0;
  std::uint32_t taken = no_segment;
  bool falls_through = true;
  RegisterSet live{};  ///< At its start.
};

/// Whether the instruction may make lanes wait or move elsewhere, which is the interpreter's job.
/// Any other is compiled, or its handler is called in place.
bool is_stepped(const ir::Instruction& step, const ir::Function& function);

/// `__syncthreads()`
bool is_block_barrier(const ir::Instruction& step);

class Flow {
 public:
  explicit Flow(const Routine& routine);

  [[nodiscard]] const ir::Instruction& at(std::uint32_t position) const {
    return *routine.code[position].ir;
  }
  [[nodiscard]] const ir::Instruction& last_of(const Segment& segment) const {
    return at(segment.end - 1);
  }
  /// Whether the instruction leaves `result` as it is in the lanes that fail its guard.
  [[nodiscard]] bool keeps_others(const ir::Instruction& step, const ir::Value& result) const;
  [[nodiscard]] RegisterSet live_before(std::uint32_t segment, std::uint32_t position) const;

  const Routine& routine;
  const ir::Function& function;
  std::vector<Segment> segments;
};

}  // namespace cujit::sim::native
