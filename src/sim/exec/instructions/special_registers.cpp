#include <algorithm>

#include "sim/exec/instructions/families.hpp"
#include "sim/exec/run/block.hpp"
#include "sim/exec/run/grid.hpp"
#include "sim/ir/special_registers.hpp"

namespace cujit::sim {
namespace {

using ir::Special;
using std::uint32_t;
using std::uint64_t;

uint64_t along(const Dim3& sizes, unsigned axis) {
  return axis == 0 ? sizes.x : axis == 1 ? sizes.y : sizes.z;
}

/// The value of a register that all lanes share. The simulated clock runs at 1 GHz.
uint64_t uniform_special(const Warp& warp, Special special, unsigned part) {
  Grid& grid = warp.grid;
  const Launch& launch = grid.launch();
  switch (special) {
    case Special::block_size: return along(launch.block, part);
    case Special::block_id: return along(warp.block.position(), part);
    case Special::grid_size: return along(launch.grid, part);
    case Special::is_explicit_cluster: return launch.has_explicit_clusters ? 1 : 0;
    case Special::cluster_id:
      return along(warp.block.position(), part) / along(launch.cluster, part);
    case Special::clusters: return along(launch.grid, part) / along(launch.cluster, part);
    case Special::cluster_block_id:
      return along(warp.block.position(), part) % along(launch.cluster, part);
    case Special::cluster_size: return along(launch.cluster, part);
    case Special::cluster_rank: return warp.block.rank;
    case Special::cluster_ranks: return launch.cluster.volume();
    case Special::warp: return warp.index;
    case Special::warps: return 64;
    case Special::multiprocessor: return warp.block.index() % std::max(launch.sm_count, 1U);
    case Special::multiprocessors: return launch.sm_count;
    case Special::grid_id: return grid.id;
    case Special::clock:
    case Special::clock64:
    case Special::timer:
    case Special::timer_low: return grid.now();
    case Special::clock_high:
    case Special::timer_high: return grid.now() >> 32U;
    case Special::environment: {
      // Cooperative groups find the workspace for grid synchronisation in %envreg1 and %envreg2.
      const uint64_t workspace = grid.workspace().begin;
      return part == 1 ? workspace >> 32U : part == 2 ? workspace & 0xffff'ffffU : 0;
    }
    case Special::dynamic_shared: return launch.dynamic_shared_bytes;
    case Special::total_shared: return grid.shared_bytes() - reserved_shared_bytes;
    case Special::all_shared: return grid.shared_bytes();
    // These hold no rank on an H200 either, so all of a cluster gets the memory of its first block.
    case Special::reserved_end:
    case Special::reserved_cap: return reserved_shared_bytes;
    case Special::reserved_part: return part == 0 ? 0 : reserved_shared_bytes / 2;
    default: return 0;
  }
}

template <class T>
void read_uniform(Lanes& lanes, const Instruction& instruction) {
  const auto value =
      static_cast<T>(uniform_special(warp_of(lanes), static_cast<Special>(instruction.mode),
                                     static_cast<unsigned>(instruction.offset)));
  write_row(lanes, instruction.operands[0], [=](unsigned /*lane*/) { return value; });
}

template <class T>
void read_thread_id(Lanes& lanes, const Instruction& instruction) {
  const auto& thread_id = warp_of(lanes).thread_id[static_cast<std::size_t>(instruction.offset)];
  write_row(lanes, instruction.operands[0],
            [&](unsigned lane) { return static_cast<T>(thread_id[lane]); });
}

template <class T>
void read_of_lane(Lanes& lanes, const Instruction& instruction) {
  write_active(lanes, instruction.operands[0], [&](unsigned lane) {
    return static_cast<T>(ir::of_lane(static_cast<Special>(instruction.mode), lane));
  });
}

template <class T>
Handler special_reader(const ir::Instruction& step) {
  if (step.as<Special>() == Special::thread_id) return vectorized<read_thread_id<T>>();
  const bool is_lanes = ir::special_registers[step.variant].varies == ir::SpecialRegister::lane;
  return is_lanes ? read_of_lane<T> : read_uniform<T>;
}

Choice choose_special(const ir::Instruction& step) {
  if (step.type == Type::pred) return special_reader<bool>(step);
  return size_of(step.type) >= 8 ? special_reader<uint64_t>(step) : special_reader<uint32_t>(step);
}

}  // namespace

void register_special_registers(HandlerTable& table) { table.add(Opcode::special, choose_special); }

}  // namespace cujit::sim
