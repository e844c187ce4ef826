// with sm_90a, 64 threads, 256 shared bytes
#include "async.cuh"

CLUSTER_CASE(neighbour_read_after_only_a_block_barrier) {
  TILE(tile);
  SYNC_CLUSTER();
  tile[T] = in[I];  // finds neighbour_read_after_only_a_block_barrier
  if (bug) __syncthreads(); else SYNC_CLUSTER();
  out[I] = OTHER(tile)[T];  // finds neighbour_read_after_only_a_block_barrier
  SYNC_CLUSTER();
}

CLUSTER_CASE(neighbour_written_before_it_has_started) {
  TILE(tile);
  if (!bug) SYNC_CLUSTER();
  OTHER(tile)[T] = in[I];  // finds neighbour_written_before_it_has_started
  SYNC_CLUSTER();
  out[I] = tile[T];
}

CLUSTER_CASE(neighbour_read_after_it_has_left) {
  TILE(tile);
  tile[T] = in[I];
  SYNC_CLUSTER();
  out[I] = OTHER(tile)[T];  // finds neighbour_read_after_it_has_left
  if (!bug) SYNC_CLUSTER();
}  // finds neighbour_read_after_it_has_left

CLUSTER_CASE(relaxed_arrival_hands_over_data) {
  TILE(tile);
  tile[T] = in[I];  // finds relaxed_arrival_hands_over_data
  if (bug) ASM("barrier.cluster.arrive.relaxed; barrier.cluster.wait;"); else SYNC_CLUSTER();
  out[I] = OTHER(tile)[T];  // finds relaxed_arrival_hands_over_data
  SYNC_CLUSTER();
}

CLUSTER_CASE(multicast_into_a_stage_still_in_use) {
  TILE(tile);
  BARRIER(full, 1);
  SYNC_CLUSTER();
  for (int step = 0; step < 2; ++step) {
    if (T == 0) EXPECT(full, 256);
    if (I == 0) ASM(BULK ".multicast::cluster [%0], [%1], 256, [%2], %3;", AT(tile), "l"(in + 64 * step), AT(full), "h"(short{3}));  // finds multicast_into_a_stage_still_in_use
    WAIT(full, step);
    out[I] += tile[T];  // finds multicast_into_a_stage_still_in_use
    if (bug) __syncthreads(); else SYNC_CLUSTER();
  }
  SYNC_CLUSTER();
}

CLUSTER_CASE(async_store_read_after_only_a_cluster_barrier) {
  TILE(tile);
  BARRIER(full, 1);
  SYNC_CLUSTER();
  if (T == 0) EXPECT(full, 256);
  ASM("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];", AT(OTHER(tile + T)), "r"(in[I]), AT(OTHER(full)));  // finds async_store_read_after_only_a_cluster_barrier
  SYNC_CLUSTER();
  if (!bug) WAIT(full, 0);
  out[I] = tile[T];  // finds async_store_read_after_only_a_cluster_barrier
  WAIT(full, 0);
  SYNC_CLUSTER();
}

CLUSTER_CASE(block_leaves_while_its_tile_is_sent) {
  TILE(tile);
  BARRIER(full, 1);
  tile[T] = in[I];
  FENCE_PROXY();
  SYNC_CLUSTER();
  if (I == 0) ASM("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];", AT(OTHER(tile)), AT(tile), AT(OTHER(full)));  // finds block_leaves_while_its_tile_is_sent
  if (blockIdx.x == 1) {
    if (T == 0) EXPECT(full, 256);
    WAIT(full, 0);
    out[I] = tile[T];
  }
  if (!bug) SYNC_CLUSTER();
}  // finds block_leaves_while_its_tile_is_sent
