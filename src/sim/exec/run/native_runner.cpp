#include "sim/exec/run/native_runner.hpp"

#include <algorithm>

#include "sim/exec/run/cluster.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/exec/run/native_forms.hpp"
#include "sim/exec/run/native_window.hpp"

namespace cujit::sim {
namespace {

NativeWarp& state_of(Frame& frame) {
  return *reinterpret_cast<NativeWarp*>(frame.native.state.data());
}

}  // namespace

NativeRunner::NativeRunner(NativeEngine& engine, Grid& grid, Block& block)
    : engine_{engine},
      grid_{grid},
      block_{block},
      specialisation_{grid.launch().block, grid.launch().dynamic_shared_bytes},
      kernel_{unit_of(grid.program.routines[grid.plan.function])} {}

NativeRunner::~NativeRunner() {
  for (auto& [routine, unit] : units_) unit.tier->interpreted += unit.uncharged;
}

NativeUnit& NativeRunner::unit_of(const Routine& routine) {
  NativeUnit& unit = units_[&routine];
  if (unit.tier != nullptr) return unit;
  const Dim3& size = grid_.launch().grid;
  static_cast<NativeContext&>(unit) = {
      .call = call,
      .parameters = reinterpret_cast<const std::byte*>(grid_.parameters.data()),
      .symbols = grid_.symbols(block_.rank),
      .shared_shift = reinterpret_cast<std::uint64_t>(block_.shared()) - block_.shared_origin(),
      .grid = {size.x, size.y, size.z}};
  unit.runner = this;
  unit.routine = &routine;
  unit.tier = &engine_.tier_of(grid_.program, routine, specialisation_);
  flush(unit);
  return unit;
}

bool NativeRunner::is_ready(NativeUnit& unit) const {
  if (unit.code != nullptr) return true;
  unit.code = unit.tier->ready;
  if (unit.code == nullptr) return false;
  unit.own_windows.resize(unit.routine->code.size());
  unit.windows = unit.own_windows.data();
  return true;
}

void NativeRunner::charge(std::uint64_t instructions) {
  interpreted_->uncharged += instructions;
  if (interpreted_->uncharged >= 50'000) flush(*interpreted_);
}

void NativeRunner::flush(NativeUnit& unit) {
  engine_.charge(*unit.tier, {grid_.program, *unit.routine, specialisation_},
                 std::exchange(unit.uncharged, 0));
}

NativeWarp& NativeRunner::prepare(Warp& warp, NativeUnit& unit) {
  Frame& frame = *warp.frame;
  if (std::exchange(frame.native.laid_out_for, unit.code) != unit.code) {
    frame.native.state.assign(unit.code->state_bytes / sizeof(CacheLine) + 1, {});
    state_of(frame) = {
        .index = warp.index,
        .first_thread = {warp.thread_id[0][0], warp.thread_id[1][0], warp.thread_id[2][0]},
        .thread_ids = warp.thread_id[0].data(),
        .warp = &warp};
  }
  NativeWarp& state = state_of(frame);
  state.rows = frame.registers();
  state.local = warp.stack.memory(0);
  state.local_stride = warp.stack.stride();
  return state;
}

NativeWarp* const* NativeRunner::execute(NativeUnit& unit, std::span<NativeWarp* const> states,
                                         std::uint64_t& count) {
  unit.block = {block_.position().x, block_.position().y, block_.position().z};
  NativeWarp* const* const stopped =
      unit.code->run(&unit, states.data(), states.data() + states.size());
  count += unit.thread_instructions;
  return stopped;
}

void NativeRunner::start(Warp& warp) {
  if ((unstarted_ & lane_bit[warp.index]) == 0) return;
  unstarted_ &= ~lane_bit[warp.index];
  const LaneMask carry = warp.carry;  // Handlers that were called may have set it.
  warp.start();
  warp.carry = carry;
  warp.select();
}

bool NativeRunner::run_block(std::span<Warp* const> turns, std::uint64_t& count,
                             unsigned& turns_taken) {
  unstarted_ = all_lanes;
  for (std::size_t i = states_.size(); i < turns.size(); ++i) {
    start(*turns[i]);
    states_.push_back(&prepare(*turns[i], kernel_));
  }
  for (std::size_t i = 0; i < turns.size(); ++i) {
    NativeWarp& state = *states_[i];
    turns[i]->carry = 0;
    state.entry = 0;
    state.active = state.live = turns[i]->present_;
    state.budget = Warp::rounds_per_turn;
  }
  kernel_.live_warps = static_cast<std::uint32_t>(turns.size());
  const auto stopped = static_cast<std::size_t>(execute(kernel_, states_, count) - states_.data());
  kernel_.live_warps = 0;
  for (std::size_t i = 0; stopped != turns.size() && i < turns.size(); ++i) {
    Warp& warp = *turns[i];
    const NativeWarp& state = *states_[i];
    start(warp);
    // Those after it have not had their turn in this round.
    const bool is_due = i > stopped && state.entry != NativeCode::no_entry;
    take_over(warp, is_due ? kernel_.code->entries[state.entry] : kernel_.code->exits[state.exit]);
    if (warp.active != 0) warp.park({warp.pc, warp.frame, warp.active});
  }
  unstarted_ = 0;
  if (stopped == turns.size()) return true;
  turns_taken = states_[stopped]->entry != 0 ? 1 : 0;
  states_.clear();  // Calls may move the stacks.
  return false;
}

bool NativeRunner::run(Warp& warp, std::uint64_t& count) {
  Frame& frame = *warp.frame;
  if (!frame.native.awaits_step) {
    NativeUnit& unit = frame.routine == kernel_.routine ? kernel_ : unit_of(*frame.routine);
    if (!is_ready(unit) || !enter(warp, unit)) {
      if (const NativePoint* const point = std::exchange(frame.native.compact_at, nullptr)) {
        for (const std::uint32_t form : point->forms)
          expand(unit.code->forms[form], state_of(frame));
      }
      interpreted_ = &unit;
      return false;
    }
    NativeWarp* const state = &state_of(frame);
    execute(unit, {&state, 1}, count);
    take_over(warp, unit.code->exits[state->exit]);
  }
  if (frame.native.awaits_step) step(warp);
  return true;
}

bool NativeRunner::enter(Warp& warp, NativeUnit& unit) {
  Frame& frame = *warp.frame;
  const auto position_of = [&](const Instruction* pc) {
    return static_cast<std::uint32_t>(pc - unit.routine->code.data());
  };
  const std::vector<NativePoint>& entries = unit.code->entries;
  const auto entry =
      std::ranges::lower_bound(entries, position_of(warp.pc), {}, &NativePoint::position);
  if (entry == entries.end() || entry->position != position_of(warp.pc) ||
      frame.first_callee != nullptr || (entry->needs_all_lanes && warp.live != all_lanes) ||
      frame.native.must_interpret) {
    frame.native.must_interpret = false;
    return false;
  }
  const auto parking_of = [&](const Path& path) {
    return std::ranges::find(entry->parkings, position_of(path.pc),
                             &NativePoint::Parking::position);
  };
  const bool is_compact = frame.native.compact_at != nullptr;
  for (const Path& path : warp.paths()) {
    if (path.frame == &frame &&
        (!is_compact || path.wait != Path::Wait::none || parking_of(path) == entry->parkings.end()))
      return false;
  }
  NativeWarp& state = prepare(warp, unit);
  const auto fits = [&](std::uint32_t form) {
    return compress(unit.code->forms[form], state, warp.active);
  };
  if (!is_compact && !std::ranges::all_of(entry->forms, fits)) return false;

  for (std::size_t i = warp.path_count_; i-- > 0;) {
    Path& path = warp.paths_[i];
    if (path.frame != &frame) continue;
    *slot_of<LaneMask>(state, parking_of(path)->slot) = path.lanes;
    path = warp.paths_[--warp.path_count_];
  }
  state.entry = static_cast<std::uint32_t>(entry - entries.begin());
  state.active = warp.active;
  state.live = warp.live;
  state.budget = warp.budget_;
  return true;
}

void NativeRunner::take_over(Warp& warp, const NativePoint& point) {
  Frame& frame = *warp.frame;
  NativeWarp& state = state_of(frame);
  const Instruction* const code = frame.routine->code.data();
  warp.pc = code + (point.kind == NativePoint::fault ? fault_position_ : point.position);
  warp.budget_ = state.budget;
  warp.active = point.kind == NativePoint::fault ? state.live : state.active;
  warp.mask = warp.live & (point.kind == NativePoint::finished ? all_lanes : ~state.live);
  if (point.kind == NativePoint::finished) warp.active = 0;
  if (warp.mask != 0) warp.exit();
  for (const auto& [position, slot] : point.parkings) {
    if (const LaneMask lanes = std::exchange(*slot_of<LaneMask>(state, slot), 0))
      warp.park({code + position, &frame, lanes});
  }
  frame.native.compact_at = &point;
  frame.native.must_interpret = point.kind == NativePoint::leave;
  frame.native.awaits_step = point.kind == NativePoint::step ||
                             point.kind == NativePoint::barrier || point.kind == NativePoint::fault;
}

void NativeRunner::step(Warp& warp) {
  NativeFrame& native = warp.frame->native;
  native.awaits_step = false;
  const Instruction& instruction = *warp.pc++;
  if (native.compact_at->kind == NativePoint::fault) std::rethrow_exception(fault_);
  warp.mask = warp.active & warp.predicate(instruction.guard);
  if (warp.mask != 0) instruction.handler(warp, instruction);
  if (instruction.ir->opcode != ir::Opcode::system_call) return;
  // It may have freed memory.
  for (const auto& block : block_.cluster.blocks()) {
    for (auto& [routine, unit] : block->native()->units_)
      std::ranges::fill(unit.own_windows, NativeWindow{});
  }
}

bool NativeRunner::call(NativeContext* context, NativeWarp* state, std::uint32_t position,
                        LaneMask lanes) {
  auto& unit = *static_cast<NativeUnit*>(context);
  NativeRunner& runner = *unit.runner;
  Warp& warp = *state->warp;
  const Instruction& instruction = unit.routine->code[position];
  const ir::Instruction& step = *instruction.ir;
  const bool polls = step.role() == ir::Role::accesses && step.may_poll();
  const bool has_window =
      !polls && (step.opcode == ir::Opcode::load || step.opcode == ir::Opcode::store);
  if (polls && step.result_count != 0) runner.start(warp);
  const LaneMask live = std::exchange(warp.live, state->live);
  warp.pc = &instruction + 1;
  warp.mask = lanes;
  warp.budget_ = state->budget;
  try {
    const std::uint64_t address = has_window ? first_address(warp, instruction) : 0;
    instruction.handler(warp, instruction);
    if (has_window) unit.windows[position] = window_after(warp, instruction, address);
  } catch (...) {
    runner.fault_ = std::current_exception();
    runner.fault_position_ = position;
  }
  warp.live = live;
  state->budget = warp.budget_;
  return !runner.fault_;
}

}  // namespace cujit::sim
