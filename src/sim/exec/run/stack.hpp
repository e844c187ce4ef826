#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "sim/exec/lanewise.hpp"
#include "sim/exec/program.hpp"

namespace cujit::sim {

struct NativeCode;
struct NativePoint;

/// What native code keeps of a frame.
struct NativeFrame {
  /// Where it left registers in its own forms. Null while they are all in their rows.
  const NativePoint* compact_at = nullptr;
  bool awaits_step = false;
  bool must_interpret = false;  ///< It could not go on from here.
  const NativeCode* laid_out_for = nullptr;
  std::vector<CacheLine> state;
};

/// One call of a function, by those lanes of a warp that made it from the same place.
struct Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;  ///< In the caller.
  Frame* first_callee = nullptr;
  Frame* next_sibling = nullptr;
  LaneMask lanes = 0;  ///< Those that are in it, or in a function that it called.
  std::uint32_t depth = 0;
  /// The stack in use up to here, less what counts against the limit.
  std::int64_t uncharged_bytes = 0;
  /// By lane, in local memory: where its variables start, and where a callee's may.
  Row<std::uint32_t> base{};
  Row<std::uint32_t> top{};
  std::vector<CacheLine> storage;
  NativeFrame native;

  [[nodiscard]] const ir::Function& function() const { return *routine->function; }
  [[nodiscard]] std::byte* registers() { return reinterpret_cast<std::byte*>(storage.data()); }
};

/// The locations of the calls that led to `frame`, innermost first.
std::vector<std::uint32_t> calls_leading_to(const Frame& frame);

/// A warp's frames, and its lanes' local memory.
class Stack {
 public:
  /// Starts over with one frame, of `kernel`.
  Frame& reset(const Routine& kernel, LaneMask lanes);
  /// The frame for `call`. Lanes that come late join those still in it, and may catch up.
  Frame& enter(Frame& caller, const Instruction& call, const Routine& callee, LaneMask lanes);
  void leave(Frame& frame, LaneMask lanes);

  /// Makes local addresses below `bytes` valid. That may move the memory.
  void reserve(std::uint64_t bytes) {
    if (bytes > stride_) grow(bytes);
  }
  /// The bytes from one lane's local memory to the next's.
  [[nodiscard]] std::uint64_t stride() const { return stride_; }
  [[nodiscard]] std::byte* memory(unsigned lane) const { return memory_.get() + lane * stride_; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  void grow(std::uint64_t bytes);

  Frame root_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<Frame*> spare_;
  std::unique_ptr<std::byte, Free> memory_;  // From calloc, which touches no page.
  std::uint64_t stride_ = 0;
};

}  // namespace cujit::sim
