#include "sim/native/plan/flow.hpp"

#include <algorithm>

namespace cujit::sim::native {

bool is_stepped(const ir::Instruction& step, const ir::Function& function) {
  using enum Opcode;
  static constexpr Opcode direct[] = {load,
                                      store,
                                      atomic,
                                      whole_address,
                                      load_field,
                                      store_field,
                                      frame_address,
                                      in_space,
                                      special,
                                      add_carry,
                                      sub_carry,
                                      fence,
                                      active_mask,
                                      sync_warp,
                                      shuffle,
                                      vote,
                                      match,
                                      reduce,
                                      elect,
                                      multiply_matrices,
                                      move_tiles,
                                      transpose_tile,
                                      move_fragment,
                                      sample,
                                      texture_size,
                                      surface_size,
                                      surface_load,
                                      surface_store,
                                      surface_reduce,
                                      copy_async,
                                      commit_copies,
                                      fence_proxy,
                                      map_to_block,
                                      rank_of_address,
                                      warpgroup_touch,
                                      warpgroup_rename,
                                      jump};
  if (step.opcode == exit) return !function.is_kernel;
  return step.role() != ir::Role::computes && std::ranges::count(direct, step.opcode) == 0;
}

bool is_block_barrier(const ir::Instruction& step) {
  const auto is_zero = [](const ir::Value& value) { return !value.is_register && value.bits == 0; };
  return step.opcode == Opcode::barrier &&
         step.as<ir::BarrierAction>() == ir::BarrierAction::sync && step.guard == ir::always &&
         std::ranges::all_of(step.sources(), is_zero);
}

Flow::Flow(const Routine& routine) : routine{routine}, function{*routine.function} {
  std::vector<std::uint32_t> starts = routine.starts;
  for (std::uint32_t position = 0; position < routine.code.size(); ++position) {
    if (is_stepped(at(position), function)) starts.push_back(position + 1);
  }
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    Segment& segment = segments.emplace_back(Segment{starts[i], starts[i + 1]});
    segment.live = RegisterSet{function.registers.size()};
    const ir::Instruction& last = last_of(segment);
    segment.falls_through = last.role() < ir::Role::jumps || last.guard != ir::always;
    if (last.role() != ir::Role::jumps) continue;
    const std::int64_t target = segment.end - 1 + routine.code[segment.end - 1].offset;
    segment.taken =
        static_cast<std::uint32_t>(std::ranges::lower_bound(starts, target) - starts.begin());
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (auto index = static_cast<std::uint32_t>(segments.size()); index-- > 0;) {
      RegisterSet live = live_before(index, segments[index].begin);
      has_changed |= live != segments[index].live;
      segments[index].live = std::move(live);
    }
  }
}

bool Flow::keeps_others(const ir::Instruction& step, const ir::Value& result) const {
  return step.guard != ir::always && !function.registers[result.index()].name.empty();
}

RegisterSet Flow::live_before(std::uint32_t index, std::uint32_t position) const {
  const Segment& segment = segments[index];
  RegisterSet live{function.registers.size()};
  if (segment.falls_through) live.add(segments[index + 1].live);
  if (segment.taken != no_segment) live.add(segments[segment.taken].live);
  for (std::uint32_t later = segment.end; later-- > position;) {
    const ir::Instruction& step = at(later);
    for (const ir::Value& result : step.results()) {
      if (!keeps_others(step, result)) live.remove(result.index());
    }
    step.for_each_read([&](const ir::Value& value) { live.add(value.index()); });
  }
  return live;
}

}  // namespace cujit::sim::native
