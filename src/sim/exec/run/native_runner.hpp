#pragma once

#include <exception>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/exec/native_engine.hpp"
#include "sim/exec/run/warp.hpp"

namespace cujit::sim {

class NativeRunner;

/// One routine in one block.
struct NativeUnit : NativeContext {
  NativeRunner* runner = nullptr;
  const Routine* routine = nullptr;
  Tier* tier = nullptr;
  const NativeCode* code = nullptr;
  std::uint64_t uncharged = 0;
  std::vector<NativeWindow> own_windows;
};

/// Runs a block's warps in native code wherever there is some, and passes them to and from the
/// interpreter. Either way, lanes and warps take the same turns.
class NativeRunner {
 public:
  NativeRunner(NativeEngine& engine, Grid& grid, Block& block);
  NativeRunner(const NativeRunner&) = delete;
  NativeRunner& operator=(const NativeRunner&) = delete;
  ~NativeRunner();

  /// For a block whose warps have not started: whether `run_block` can take it.
  bool has_kernel() { return is_ready(kernel_); }
  /// Runs all the warps from barrier to barrier, without the interpreter's bookkeeping. True if
  /// they have finished; if not, they are started and stand where they got to, and `turns_taken` is
  /// set if a barrier is behind them.
  bool run_block(std::span<Warp* const> turns, std::uint64_t& count, unsigned& turns_taken);

  /// Runs the lanes that the warp has selected. False if they are the interpreter's to run, which
  /// then says how much it did.
  bool run(Warp& warp, std::uint64_t& count);
  void charge(std::uint64_t instructions);

 private:
  static bool call(NativeContext* context, NativeWarp* state, std::uint32_t position,
                   LaneMask lanes);

  NativeUnit& unit_of(const Routine& routine);
  bool is_ready(NativeUnit& unit) const;
  void flush(NativeUnit& unit);
  NativeWarp& prepare(Warp& warp, NativeUnit& unit);
  bool enter(Warp& warp, NativeUnit& unit);
  NativeWarp* const* execute(NativeUnit& unit, std::span<NativeWarp* const> states,
                             std::uint64_t& count);
  /// Gives the warp the lanes of its native state, at `point`.
  void take_over(Warp& warp, const NativePoint& point);
  void step(Warp& warp);
  void start(Warp& warp);

  NativeEngine& engine_;
  Grid& grid_;
  Block& block_;
  Specialisation specialisation_;
  std::unordered_map<const Routine*, NativeUnit> units_;
  NativeUnit& kernel_;
  NativeUnit* interpreted_ = nullptr;
  std::vector<NativeWarp*> states_;  // The kernel's, in turn.
  std::uint32_t unstarted_ = 0;      // A bit a warp, while `run_block` lasts.
  std::exception_ptr fault_;
  std::uint32_t fault_position_ = 0;
};

}  // namespace cujit::sim
