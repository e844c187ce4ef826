#include "sim/exec/instructions/collective.hpp"

#include <algorithm>
#include <vector>

namespace cujit::sim {
namespace {

void execute(Warp& warp, const Instruction& instruction) {
  if (warp.observer != nullptr) {
    warp.observer->warp_operation(warp.site(instruction),
                                  warp.row<LaneMask>(instruction.operands[0]),
                                  instruction.ir->opcode == ir::Opcode::sync_warp);
  }
  instruction.body(warp, instruction);
}

/// Copies the executing lanes of an operand from one view of registers to another.
void copy_operand(const Lanes& to, Slot to_slot, const Lanes& from, Slot from_slot,
                  ir::Width width) {
  if (width == ir::Width::predicate) {
    to.set_predicate(to_slot, from.predicate(from_slot));
  } else if (width == ir::Width::wide) {
    blend_row(to.row<std::uint64_t>(to_slot), from.row<std::uint64_t>(from_slot), to.mask);
  } else {
    blend_row(to.row<std::uint32_t>(to_slot), from.row<std::uint32_t>(from_slot), to.mask);
  }
}

/// Runs the body once for the `ready` lanes of `paths`, on a copy of their operands.
void execute_together(Warp& warp, std::span<const Path> paths, LaneMask ready) {
  constexpr std::size_t row_bytes = sizeof(Row<std::uint64_t>);
  Instruction instruction = paths.front().pc[-1];
  const ir::Instruction& step = *instruction.ir;
  const std::size_t count = step.operands.size();
  std::vector<CacheLine> storage(count * row_bytes / sizeof(CacheLine));
  std::vector<Slot> slots;
  slots.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    slots.emplace_back(Slot::registers, static_cast<std::uint32_t>(i * row_bytes));
  }
  Lanes copy;
  copy.banks[Slot::registers] = reinterpret_cast<std::byte*>(storage.data());

  const auto exchange = [&](bool outputs) {
    for (const Path& path : paths) {
      const Instruction& own = warp.visit(path);
      copy.mask = warp.mask &= ready;
      for (std::size_t i = 0; i < count && copy.mask != 0; ++i) {
        if ((i >= 1 && i <= step.result_count) != outputs) continue;
        const ir::Width width = operand_at(step, i).width;
        if (outputs) {
          copy_operand(warp, own.operands[i], copy, slots[i], width);
        } else {
          copy_operand(copy, slots[i], warp, own.operands[i], width);
        }
      }
    }
  };
  exchange(false);
  warp.visit(paths.front());
  warp.banks[Slot::registers] = copy.banks[Slot::registers];
  warp.mask = ready;
  instruction.operands = slots.data();
  execute(warp, instruction);
  exchange(true);
}

bool can_meet(const Path& a, const Path& b) {
  if (a.wait != Path::Wait::collective || b.wait != Path::Wait::collective) return false;
  const Instruction& first = a.pc[-1];
  const Instruction& second = b.pc[-1];
  return first.body == second.body && first.mode == second.mode &&
         std::ranges::equal(first.ir->operands, second.ir->operands, {}, &ir::Value::width,
                            &ir::Value::width);
}

}  // namespace

void gather_members(Lanes& lanes, const Instruction& instruction) {
  Warp& warp = warp_of(lanes);
  const LaneMask absent = warp.live & ~warp.mask;
  if (absent != 0) {
    const Source<LaneMask> members{lanes, instruction.operands[0]};
    const LaneMask lacking =
        lanes_where([&](unsigned lane) { return (members[lane] & absent) != 0; });
    if ((lacking & warp.mask) != 0) return warp.wait_for_lanes();
  }
  execute(warp, instruction);
}

bool complete_collective(Warp& warp) {
  LaneMask considered = 0;
  for (const Path& leader : warp.paths()) {
    if (leader.wait != Path::Wait::collective || (leader.lanes & considered) != 0) continue;
    std::vector<Path> group;
    Row<LaneMask> members{};
    LaneMask waiting = 0;
    for (const Path& path : warp.paths()) {
      if (!can_meet(leader, path)) continue;
      group.push_back(path);
      waiting |= path.lanes;
      const Slot slot = warp.visit(path).operands[0];
      blend_row(members.data(), warp.row<LaneMask>(slot), path.lanes);
    }
    considered |= waiting;

    // Lanes meet when each of their members waits with the same mask. If no lane can do anything
    // else, masks that differ will do, as they do when the lanes are converged.
    LaneMask ready = 0;
    for_each_lane(waiting, [&](unsigned lane) {
      const LaneMask agreeing =
          waiting & lanes_where([&](unsigned other) { return members[other] == members[lane]; });
      if ((members[lane] & warp.live & ~agreeing) == 0) ready |= lane_bit[lane];
    });
    if (ready == 0 && waiting == warp.live) ready = waiting;
    if (ready == 0) continue;
    execute_together(warp, group, ready);
    warp.release(ready);
    return true;
  }
  return false;
}

}  // namespace cujit::sim
