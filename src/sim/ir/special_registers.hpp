#pragma once

#include <cstdint>
#include <string_view>

namespace cujit::sim::ir {

/// In the order of `special_registers`.
// clang-format off
enum class Special : std::uint8_t {
  thread_id, block_size, block_id, grid_size, lane, lanes_equal, lanes_below, lanes_up_to,
  lanes_above, lanes_from, warp, warps, multiprocessor, multiprocessors, grid_id, clock, clock64,
  clock_high, timer, timer_low, timer_high, environment, counter, counter64, graph, dynamic_shared,
  total_shared, all_shared, reserved_begin, reserved_end, reserved_cap, reserved_part,
  is_explicit_cluster, cluster_id, clusters, cluster_block_id, cluster_size, cluster_rank,
  cluster_ranks,
};
// clang-format on

struct SpecialRegister {
  /// What selects its part: `.x`, `.y` or `.z`, or the number that ends a name such as `%envreg2`.
  enum Suffix : std::uint8_t { none, axis, number, number_64 };
  /// What it changes with.
  enum Varies : std::uint8_t { launch, block, warp, lane, time };

  std::string_view name;
  Suffix suffix;
  Varies varies;
};

inline constexpr SpecialRegister special_registers[] = {
    {"%tid", SpecialRegister::axis, SpecialRegister::lane},
    {"%ntid", SpecialRegister::axis, SpecialRegister::launch},
    {"%ctaid", SpecialRegister::axis, SpecialRegister::block},
    {"%nctaid", SpecialRegister::axis, SpecialRegister::launch},
    {"%laneid", SpecialRegister::none, SpecialRegister::lane},
    {"%lanemask_eq", SpecialRegister::none, SpecialRegister::lane},
    {"%lanemask_lt", SpecialRegister::none, SpecialRegister::lane},
    {"%lanemask_le", SpecialRegister::none, SpecialRegister::lane},
    {"%lanemask_gt", SpecialRegister::none, SpecialRegister::lane},
    {"%lanemask_ge", SpecialRegister::none, SpecialRegister::lane},
    {"%warpid", SpecialRegister::none, SpecialRegister::warp},
    {"%nwarpid", SpecialRegister::none, SpecialRegister::launch},
    {"%smid", SpecialRegister::none, SpecialRegister::block},
    {"%nsmid", SpecialRegister::none, SpecialRegister::launch},
    {"%gridid", SpecialRegister::none, SpecialRegister::launch},
    {"%clock", SpecialRegister::none, SpecialRegister::time},
    {"%clock64", SpecialRegister::none, SpecialRegister::time},
    {"%clock_hi", SpecialRegister::none, SpecialRegister::time},
    {"%globaltimer", SpecialRegister::none, SpecialRegister::time},
    {"%globaltimer_lo", SpecialRegister::none, SpecialRegister::time},
    {"%globaltimer_hi", SpecialRegister::none, SpecialRegister::time},
    {"%envreg", SpecialRegister::number, SpecialRegister::launch},
    {"%pm", SpecialRegister::number, SpecialRegister::launch},
    {"%pm", SpecialRegister::number_64, SpecialRegister::launch},
    {"%current_graph_exec", SpecialRegister::none, SpecialRegister::launch},
    {"%dynamic_smem_size", SpecialRegister::none, SpecialRegister::launch},
    {"%total_smem_size", SpecialRegister::none, SpecialRegister::launch},
    {"%aggr_smem_size", SpecialRegister::none, SpecialRegister::launch},
    {"%reserved_smem_offset_begin", SpecialRegister::none, SpecialRegister::launch},
    {"%reserved_smem_offset_end", SpecialRegister::none, SpecialRegister::launch},
    {"%reserved_smem_offset_cap", SpecialRegister::none, SpecialRegister::launch},
    {"%reserved_smem_offset_", SpecialRegister::number, SpecialRegister::launch},
    {"%is_explicit_cluster", SpecialRegister::none, SpecialRegister::launch},
    {"%clusterid", SpecialRegister::axis, SpecialRegister::block},
    {"%nclusterid", SpecialRegister::axis, SpecialRegister::launch},
    {"%cluster_ctaid", SpecialRegister::axis, SpecialRegister::block},
    {"%cluster_nctaid", SpecialRegister::axis, SpecialRegister::launch},
    {"%cluster_ctarank", SpecialRegister::none, SpecialRegister::block},
    {"%cluster_nctarank", SpecialRegister::none, SpecialRegister::launch},
};

/// `%laneid`, or one of the masks of lanes.
constexpr std::uint32_t of_lane(Special special, unsigned lane) {
  switch (special) {
    case Special::lanes_equal: return 1U << lane;
    case Special::lanes_below: return (1U << lane) - 1;
    case Special::lanes_up_to: return (2U << lane) - 1;
    case Special::lanes_above: return 0 - (2U << lane);
    case Special::lanes_from: return 0 - (1U << lane);
    default: return lane;
  }
}

}  // namespace cujit::sim::ir
