#pragma once

// What the interpreter and the native engine, which is a plugin, know of each other.
//
// Native code runs a routine in the interpreter's own frames and in the interpreter's order. It
// keeps some registers in forms that are cheaper than a row, which are turned back into rows before
// the interpreter goes on.

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/exec/program.hpp"

namespace cujit::sim {

class Warp;

/// What code is compiled for, besides its routine.
struct Specialisation {
  Dim3 block;
  std::uint64_t dynamic_shared_bytes = 0;

  friend bool operator==(const Specialisation&, const Specialisation&) = default;
};

/// The addresses [begin, begin + size) that an instruction may access unasked, at address + shift.
struct NativeWindow {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  std::uint64_t shift = 0;
};

/// One warp in one frame. `NativeCode::state_bytes` covers this and the slots after it.
struct alignas(64) NativeWarp {
  std::uint32_t entry = 0;  ///< Where it goes on.
  std::uint32_t exit = 0;   ///< Where it stopped.
  LaneMask active = 0;
  LaneMask live = 0;
  std::int32_t budget = 0;
  std::uint32_t index = 0;
  std::array<std::uint32_t, 3> first_thread{};
  std::byte* rows = nullptr;
  const std::uint32_t* thread_ids = nullptr;  ///< A row for each axis.
  std::byte* local = nullptr;
  std::uint64_t local_stride = 0;
  Warp* warp = nullptr;
};

/// One routine in one block.
struct NativeContext {
  /// Runs the handler at `position` for `lanes`, on rows. False if it has faulted.
  bool (*call)(NativeContext*, NativeWarp*, std::uint32_t position, LaneMask lanes) = nullptr;
  const std::byte* parameters = nullptr;
  const std::uint64_t* symbols = nullptr;
  std::uint64_t shared_shift = 0;   ///< From the block's own shared addresses to the host's.
  NativeWindow* windows = nullptr;  ///< By position in the code.
  std::array<std::uint32_t, 3> block{};
  std::array<std::uint32_t, 3> grid{};
  std::uint64_t thread_instructions = 0;
  /// The warps that have not finished. With 0, the code returns once each warp has had one turn.
  std::uint32_t live_warps = 0;
};

using LanePattern = std::array<std::int64_t, warp_size>;

/// How a register is kept, if not as the interpreter would.
struct NativeForm {
  enum Kind : std::uint8_t {
    flag,     ///< A predicate that all lanes share, in the slot's first word.
    linear,   ///< The slot's first 8 bytes + `offsets[lane]` + its next 8 * `steps[lane]`.
    indexed,  ///< The slot's first 8 bytes + `scale` * a 32-bit cell of the row at `indices`.
    any_nan,  ///< A row of floats in which any NaN stands for the hardware's.
  };

  Kind kind = linear;
  bool is_wide = false;
  bool is_signed = false;  ///< The indices.
  std::uint32_t row = 0;
  std::uint32_t slot = 0;
  std::uint32_t indices = 0;
  std::int64_t scale = 0;
  LanePattern offsets{};
  LanePattern steps{};
};

/// A place where the engines change over.
struct NativePoint {
  enum Kind : std::uint8_t {
    entry,
    step,     ///< The interpreter is to execute this one instruction, whose operands are in rows.
    leave,    ///< The interpreter is to go on from here.
    barrier,  ///< A `step` that the code itself completes while it runs a whole block.
    finished,
    fault,
  };
  /// Other lanes of the warp may wait at `position`, as the mask in `slot`.
  struct Parking {
    std::uint32_t position = 0;
    std::uint32_t slot = 0;
  };

  Kind kind = entry;
  bool needs_all_lanes = false;
  std::uint32_t position = 0;
  std::vector<std::uint32_t> forms{};  ///< Those that are live.
  std::vector<Parking> parkings{};
};

struct NativeCode {
  /// The entry of a warp that has finished. The routine's start is entry 0.
  static constexpr std::uint32_t no_entry = UINT32_MAX;

  /// Runs each of the warps in turn from its entry, up to a barrier or its end. Gives the one that
  /// stopped at any other exit, or else `end`.
  NativeWarp* const* (*run)(NativeContext*, NativeWarp* const* begin,
                            NativeWarp* const* end) = nullptr;
  std::size_t state_bytes = 0;
  std::vector<NativeForm> forms;
  std::vector<NativePoint> entries;  ///< By position.
  std::vector<NativePoint> exits;
  std::shared_ptr<const void> machine_code;
};

struct NativeRequest {
  const Program& program;
  const Routine& routine;
  Specialisation specialisation;
  bool may_compile = false;  ///< Or else it is only looked for in the cache.
};

/// The plugin's one function. It leaves `code.run` null if there is no code, and then sets `error`
/// if that is a failure. Any thread may call it.
using MakeNativeCode = void (*)(const NativeRequest& request, NativeCode& code, std::string& error);
inline constexpr const char* make_native_code_name = "cujit_sim_make_native_code";

}  // namespace cujit::sim
