// with sm_90a, 64 threads, 256 shared bytes
#include "async.cuh"

CASE(cp_async_never_waited_for) {
  TILE(tile);
  COPY_WORD(tile + T, in + I);  // finds cp_async_never_waited_for
  if (!bug) WAIT_WORDS(0);
  __syncthreads();
  out[I] = tile[63 - T];  // finds cp_async_never_waited_for
}

CASE(cp_async_waits_for_too_few_groups) {
  TILE(first);
  TILE(second);
  COPY_WORD(first + T, in + I);  // finds cp_async_waits_for_too_few_groups
  COPY_WORD(second + T, in + T);
  WAIT_WORDS(bug ? 2 : 1);
  out[I] = first[T];  // finds cp_async_waits_for_too_few_groups
  WAIT_WORDS(0);
  fresh[I] = second[T];
}

CASE(cp_async_waited_for_after_the_barrier) {
  TILE(tile);
  COPY_WORD(tile + T, in + I);  // finds cp_async_waited_for_after_the_barrier
  if (!bug) WAIT_WORDS(0);
  __syncthreads();
  if (bug) WAIT_WORDS(0);
  out[I] = tile[T ^ 1];  // finds cp_async_waited_for_after_the_barrier
}

CASE(cp_async_source_overwritten) {
  TILE(tile);
  COPY_WORD(tile + T, out + I);  // finds cp_async_source_overwritten
  if (!bug) WAIT_WORDS(0);
  out[I] = n;  // finds cp_async_source_overwritten
  WAIT_WORDS(0);
  fresh[I] = tile[T];
}

CASE(bulk_load_waited_for_by_one_thread) {
  TILE(tile);
  BARRIER(full, 1);
  if (T == 0) {
    EXPECT(full, 256);
    LOAD(tile, MINE(in), 256, full);  // finds bulk_load_waited_for_by_one_thread
  }
  if (!bug || T == 0) WAIT(full, 0);
  out[I] = tile[T];  // finds bulk_load_waited_for_by_one_thread
}

CASE(bulk_load_with_a_stale_parity) {
  TILE(tile);
  BARRIER(full, 1);
  for (int step = 0; step < 2; ++step) {
    if (T == 0) {
      EXPECT(full, 256);
      LOAD(tile, in + 64 * step, 256, full);  // finds bulk_load_with_a_stale_parity
    }
    WAIT(full, bug ? 0 : step);
    out[I] += tile[T];  // finds bulk_load_with_a_stale_parity
    __syncthreads();
  }
  WAIT(full, 1);
}

CASE(bytes_of_one_of_two_loads_expected) {
  TILE(a);
  TILE(b);
  BARRIER(full, 1);
  if (T == 0) {
    EXPECT(full, bug ? 256 : 512);
    LOAD(a, in, 256, full);
    LOAD(b, in + 64, 256, full);  // finds bytes_of_one_of_two_loads_expected
  }
  WAIT(full, 0);
  out[I] = a[T] + b[T];  // finds bytes_of_one_of_two_loads_expected
}

CASE(stage_released_before_it_is_read) {
  TILE(tile);
  BARRIER(full, 1);
  BARRIER(empty, 32);
  for (int step = 0; step < 2; ++step) {
    if (T == 0) {
      WAIT(empty, step ^ 1);
      EXPECT(full, 256);
      LOAD(tile, in + 64 * step, 256, full);  // finds stage_released_before_it_is_read
    } else if (T >= 32) {
      WAIT(full, step);
      if (bug) ARRIVE(empty);
      out[I] += tile[T];  // finds stage_released_before_it_is_read
      if (!bug) ARRIVE(empty);
    }
  }
}

CASE(bulk_store_with_no_proxy_fence) {
  TILE(tile);
  tile[T] = in[I];  // finds bulk_store_with_no_proxy_fence
  if (!bug) FENCE_PROXY();
  __syncthreads();
  if (T != 0) return;
  STORE(MINE(out), tile, 256);  // finds bulk_store_with_no_proxy_fence
  WAIT_READS();
}

CASE(proxy_fence_by_one_thread_too_early) {
  TILE(tile);
  tile[T] = in[I];  // finds proxy_fence_by_one_thread_too_early
  if (bug && T == 0) FENCE_PROXY();
  __syncthreads();
  if (T != 0) return;
  if (!bug) FENCE_PROXY();
  STORE(MINE(out), tile, 256);  // finds proxy_fence_by_one_thread_too_early
  WAIT_READS();
}

CASE(bulk_store_source_reused) {
  TILE(tile);
  for (int step = 0; step < 2; ++step) {
    tile[T] = in[I] + step;  // finds bulk_store_source_reused
    FENCE_PROXY();
    __syncthreads();
    if (T == 0) STORE(MINE(step == 0 ? out : fresh), tile, 256);  // finds bulk_store_source_reused
    if (T == 0 && !bug) WAIT_READS();
    __syncthreads();
  }
  WAIT_STORES();
}

CASE(stage_refilled_under_a_bulk_store) {
  TILE(tile);
  BARRIER(full, 1);
  for (int step = 0; step < 2 && T == 0; ++step) {
    EXPECT(full, 256);
    LOAD(tile, in + 64 * step, 256, full);  // finds stage_refilled_under_a_bulk_store
    WAIT(full, step);
    STORE(MINE(step == 0 ? out : fresh), tile, 256);  // finds stage_refilled_under_a_bulk_store
    if (!bug) WAIT_READS();
  }
  WAIT_STORES();
}

CASE(bulk_store_read_back_too_soon) {
  TILE(tile);
  tile[T] = in[I];
  FENCE_PROXY();
  __syncthreads();
  if (T == 0) STORE(MINE(out), tile, 256);  // finds bulk_store_read_back_too_soon
  if (bug) WAIT_READS(); else WAIT_STORES();
  __syncthreads();
  fresh[I] = out[I];  // finds bulk_store_read_back_too_soon
}

#define REPLACE(field, value) ASM("tensormap.replace.tile." field " %1;", "l"(map), value)

CASE(tensor_map_shared_by_blocks) {
  TILE(tile);
  BARRIER(full, 1);
  int* const map = MINE(out);
  if (T == 0) {
    REPLACE("global_address.global.b1024.b64 [%0],", "l"(in));  // finds tensor_map_shared_by_blocks
    REPLACE("rank.global.b1024.b32 [%0],", "n"(0));
    REPLACE("elemtype.global.b1024.b32 [%0],", "n"(3));
    REPLACE("global_dim.global.b1024.b32 [%0], 0,", "r"(n));
    REPLACE("element_stride.global.b1024.b32 [%0], 0,", "r"(1));
    REPLACE("box_dim.global.b1024.b32 [%0], 0,", "r"(64));
    int* const used = bug ? out : map;
    ASM("fence.proxy.tensormap::generic.release.gpu;");
    ASM("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(used));
    EXPECT(full, 256);
    ASM("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2}], [%3];", AT(tile), "l"(used), "r"(0), AT(full));  // finds tensor_map_shared_by_blocks
  }
  WAIT(full, 0);
  fresh[I] = tile[T];
}

CASE(tensor_map_changed_with_no_fence) {
  TILE(tile);
  BARRIER(full, 1);
  int* const map = MINE(out);
  if (T == 0) {
    REPLACE("global_address.global.b1024.b64 [%0],", "l"(in));
    REPLACE("rank.global.b1024.b32 [%0],", "n"(0));
    REPLACE("elemtype.global.b1024.b32 [%0],", "n"(3));
    REPLACE("global_dim.global.b1024.b32 [%0], 0,", "r"(n));
    REPLACE("element_stride.global.b1024.b32 [%0], 0,", "r"(1));
    REPLACE("box_dim.global.b1024.b32 [%0], 0,", "r"(64));  // finds tensor_map_changed_with_no_fence
    ASM("fence.proxy.tensormap::generic.release.gpu;");
    if (!bug) ASM("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", "l"(map));
    EXPECT(full, 256);
    ASM("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2}], [%3];", AT(tile), "l"(map), "r"(0), AT(full));  // finds tensor_map_changed_with_no_fence
  }
  WAIT(full, 0);
  fresh[I] = tile[T];
}
