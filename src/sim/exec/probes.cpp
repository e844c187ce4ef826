// Where the probes go. instructions/counting.cpp has what they do.

#include "sim/exec/probes.hpp"

#include <algorithm>

namespace cujit::sim {
namespace {

class ProbePlacer {
 public:
  ProbePlacer(const ir::Function& function, Counting counting) : counting_{counting} {
    for (const ir::Block& block : function.blocks) {
      std::span<const ir::Instruction> rest = block.code;
      do {
        const auto last = std::ranges::find_if(rest, [&](auto& step) { return ends_run(step); });
        const auto size =
            static_cast<std::size_t>(last - rest.begin()) + (last != rest.end() ? 1 : 0);
        place_in(rest.first(size));
        rest = rest.subspan(size);
      } while (!rest.empty());
      ++block_;
    }
  }

  std::vector<Probe> take() && { return std::move(probes_); }

 private:
  /// Whether other threads may run what follows: some never return from a call, and those that
  /// wait may go on together with others.
  [[nodiscard]] bool ends_run(const ir::Instruction& step) const {
    using enum ir::Opcode;
    if (step.opcode == call || step.opcode == system_call) return true;
    if (counting_ != Counting::everything) return false;
    constexpr ir::Opcode never_wait[] = {nothing,       special,  load_field, store_field,
                                         frame_address, in_space, add_carry,  sub_carry,
                                         load,          store,    atomic,     whole_address};
    return step.role() != ir::Role::computes && std::ranges::count(never_wait, step.opcode) == 0;
  }

  void place_in(std::span<const ir::Instruction> run) {
    if (probes_.empty() || std::ranges::any_of(run, &ir::Instruction::is_first)) {
      add(Probe::Kind::reach, run);
    }
    for (const ir::Instruction& step : run) {
      if (counting_ == Counting::everything) watch_accesses(step);
      if (step.has(ir::dispatches)) {
        if (step.opcode == ir::Opcode::move) watch_cases(step);
      } else if (step.role() >= ir::Role::jumps && step.guard.is_register) {
        add(Probe::Kind::branch, {&step, 1}).operands = {step.guard};
      }
    }
  }

  void watch_cases(const ir::Instruction& step) {
    ir::Instruction& reading = add(Probe::Kind::cases, {&step, 1});
    reading.guard = step.guard;
    reading.operands = {step.sources()[0]};
    reading.kept = step.kept;
  }

  void watch_accesses(const ir::Instruction& step) {
    using enum ir::Opcode;
    if (step.opcode == load || step.opcode == store || step.opcode == atomic) {
      watch(step, step.sources()[0], step.access, all_lanes);
    } else if (step.opcode == copy_async) {
      const auto size = static_cast<std::uint8_t>(step.variant);
      watch(step, step.sources()[0],
            AccessMode{.space = Space::shared, .kind = AccessKind::write, .size = size}, all_lanes);
      // A lane that is to read no byte makes no request.
      watch(step, step.sources()[1], AccessMode{.space = Space::global, .size = size}, all_lanes);
      probes_.back().step.operands.push_back(step.sources()[2]);
    } else if (step.opcode == move_tiles) {
      // Each register holds a tile, whose rows eight lanes name.
      const std::size_t tiles = std::clamp<std::size_t>(step.operands.size() - 2, 1, 4);
      watch(step, step.sources().back(), step.access, all_lanes >> (warp_size - 8 * tiles));
    }
  }

  void watch(const ir::Instruction& step, const ir::Value& address, AccessMode mode,
             LaneMask lanes) {
    if (mode.space == Space::constant || mode.space == Space::param) return;
    ir::Instruction& reading = add(Probe::Kind::access, {&step, 1});
    reading.guard = step.guard;
    reading.operands = {address};
    reading.access = mode;
    reading.variant = lanes;
    if (step.role() != ir::Role::accesses) return;
    reading.symbol = step.symbol;
    reading.offset = step.offset;
  }

  ir::Instruction& add(Probe::Kind kind, std::span<const ir::Instruction> code) {
    probes_.push_back({.kind = kind, .block = block_, .code = code});
    if (!code.empty()) probes_.back().step.location = code.front().location;
    return probes_.back().step;
  }

  Counting counting_;
  std::uint32_t block_ = 0;
  std::vector<Probe> probes_;
};

std::uint32_t slots_of(const Probe& probe) {
  constexpr std::uint32_t slots[] = {Probe::reach_slots, Probe::branch_slots, Probe::access_slots};
  return probe.kind == Probe::Kind::cases
             ? Probe::first_arm + probe.step.detail<ir::Cases>().arm_count
             : slots[static_cast<std::size_t>(probe.kind)];
}

}  // namespace

Probes::Probes(const ir::Program& program, Counting counting)
    : probes_(program.functions.size()), ends_(program.functions.size()) {
  std::uint32_t called_end = 0;
  for (const bool kernels : {false, true}) {
    for (std::size_t i = 0; i < probes_.size(); ++i) {
      if (program.functions[i].is_kernel != kernels) continue;
      probes_[i] = ProbePlacer{program.functions[i], counting}.take();
      ends_[i] = called_end;
      for (Probe& probe : probes_[i]) {
        probe.slot = ends_[i];
        ends_[i] += slots_of(probe);
      }
      if (!kernels) called_end = ends_[i];
    }
  }
}

WorkerCounts& LaunchCounts::of_this_thread() {
  const std::lock_guard lock{mutex_};
  WorkerCounts& counts = workers_[std::this_thread::get_id()];
  counts.slots.resize(slots_);
  return counts;
}

std::vector<std::uint64_t> LaunchCounts::totals() const {
  std::vector<std::uint64_t> sums(slots_);
  for (const auto& [thread, counts] : workers_) {
    for (std::size_t i = 0; i < counts.slots.size(); ++i) sums[i] += counts.slots[i];
  }
  return sums;
}

}  // namespace cujit::sim
