#include "hopper.cuh"
#include "tensor_request.cuh"

struct alignas(128) Map {
  u64 words[16];
};

#define AT_1 "[%0, {%1}]"
#define AT_2 "[%0, {%1, %2}]"
#define AT_3 "[%0, {%1, %2, %3}]"
#define AT_4 "[%0, {%1, %2, %3, %4}]"
#define AT_5 "[%0, {%1, %2, %3, %4, %5}]"
#define OFFSETS_3 "{%8}"
#define OFFSETS_4 "{%8, %9}"
#define OFFSETS_5 "{%8, %9, %10}"
#define ISSUE(n, text)                                                                      \
  if (r.rank == n)                                                                          \
  ASM(text, "l"(map), "r"(r.at[0]), "r"(r.at[1]), "r"(r.at[2]), "r"(r.at[3]), "r"(r.at[4]), \
      "r"(tile), "r"(barrier), "h"(r.offsets[0]), "h"(r.offsets[1]), "h"(r.offsets[2]), "h"(mask))
#define FROM_3D(form, ...) \
  form(3, __VA_ARGS__);    \
  form(4, __VA_ARGS__);    \
  form(5, __VA_ARGS__)
#define FROM_1D(form, ...) \
  form(1, __VA_ARGS__);    \
  form(2, __VA_ARGS__);    \
  FROM_3D(form, __VA_ARGS__)

#define LOADS ".mbarrier::complete_tx::bytes"
#define TILED(n, modifier, more)                                                                   \
  ISSUE(n, "cp.async.bulk.prefetch.tensor." #n "d.L2.global.tile " AT_##n                          \
        ";"                                                                                        \
        "cp.async.bulk.tensor." #n "d.shared::cluster.global.tile" LOADS modifier " [%6], " AT_##n \
        ", [%7]" more ";")
#define IM2COL(n, modifier, more)                                                            \
  ISSUE(n, "cp.async.bulk.prefetch.tensor." #n "d.L2.global.im2col " AT_##n ", " OFFSETS_##n \
        ";"                                                                                  \
        "cp.async.bulk.tensor." #n "d.shared::cluster.global.im2col" LOADS modifier          \
        " [%6], " AT_##n ", [%7], " OFFSETS_##n more ";")
#define STORE(n, opcode, modifiers)                                                               \
  ISSUE(n, opcode ".async.bulk.tensor." #n "d.global.shared::cta" modifiers ".bulk_group " AT_##n \
        ", [%6];")
#define STORES(which, opcode, operation)                 \
  if (r.action == TensorAction::which && r.is_im2col) {  \
    FROM_3D(STORE, opcode, operation ".im2col_no_offs"); \
  } else if (r.action == TensorAction::which) {          \
    FROM_1D(STORE, opcode, operation ".tile");           \
  }

__device__ void issue(const Map* map, const TensorRequest& r, u32 tile, u32 barrier) {
  const u16 mask = 3;
  if (r.action == TensorAction::multicast && r.is_im2col) {
    FROM_3D(IM2COL, ".multicast::cluster", ", %11");
  } else if (r.action == TensorAction::multicast) {
    FROM_1D(TILED, ".multicast::cluster", ", %11");
  } else if (r.action < TensorAction::store && r.is_im2col) {
    FROM_3D(IM2COL, "", "");
  } else if (r.action < TensorAction::store) {
    FROM_1D(TILED, "", "");
  }
  STORES(store, "cp", "")
  STORES(add, "cp.reduce", ".add")
  STORES(min, "cp.reduce", ".min")
  STORES(max, "cp.reduce", ".max")
  STORES(inc, "cp.reduce", ".inc")
  STORES(dec, "cp.reduce", ".dec")
  STORES(and_, "cp.reduce", ".and")
  STORES(or_, "cp.reduce", ".or")
  STORES(xor_, "cp.reduce", ".xor")
}

#define REPLACE(field, rest, ...)                                                         \
  ASM("tensormap.replace.tile." field ".shared::cta.b1024." rest ";", "r"(shared(draft)), \
      __VA_ARGS__)

template <int Axis>
__device__ void replace_axis(Map* draft, const TensorRequest& r) {
  if (Axis >= r.rank) return;
  REPLACE("box_dim", "b32 [%0], %1, %2", "n"(Axis), "r"(r.box[Axis]));
  REPLACE("global_dim", "b32 [%0], %1, %2", "n"(Axis), "r"(r.shape[Axis]));
  REPLACE("element_stride", "b32 [%0], %1, %2", "n"(Axis), "r"(r.steps[Axis]));
  if constexpr (Axis > 0)
    REPLACE("global_stride", "b64 [%0], %1, %2", "n"(Axis - 1), "l"(r.strides[Axis - 1]));
  if constexpr (Axis < 4) replace_axis<Axis + 1>(draft, r);
}

template <int Code = 0>
__device__ void replace_codes(Map* draft, const TensorRequest& r) {
  if (r.type == Code) REPLACE("elemtype", "b32 [%0], %1", "n"(Code));
  if constexpr (Code < 4)
    if (r.swizzle == Code) REPLACE("swizzle_mode", "b32 [%0], %1", "n"(Code));
  if constexpr (Code < 2)
    if (r.fill == Code) REPLACE("fill_mode", "b32 [%0], %1", "n"(Code));
  if constexpr (Code < 12) replace_codes<Code + 1>(draft, r);
}

// From zeros, as Triton does. The first warp calls it.
__device__ void rebuild(Map* made, Map* draft, const TensorRequest& r) {
  ((u32*)draft)[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    REPLACE("global_address", "b64 [%0], %1", "l"(r.address));
    REPLACE("rank", "b32 [%0], %1", "r"(r.rank - 1));
    REPLACE("interleave_layout", "b32 [%0], %1", "n"(0));
    replace_axis<0>(draft, r);
    replace_codes(draft, r);
  }
  __syncwarp();
  ASM("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
      "[%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;",
      "l"(made), "r"(shared(draft)));
}

// The tile starts as `before`. Each block gives its tile afterwards, and whether its wait ended.
KERNEL copy(const __grid_constant__ Map given, const TensorRequest r, const char* before,
            char* out) {
  __shared__ alignas(1024) char tile[tensor_tile_bytes];
  __shared__ Map draft;
  __shared__ u64 barrier;
  copy_words(tile, before, tensor_tile_bytes);
  if (threadIdx.x == 0) init(&barrier, 1);
  fence_proxy();
  const Map* map = &given;
  if (r.action == TensorAction::rebuild) {
    Map* const made = (Map*)(out + 4 * tensor_tile_bytes);
    if (threadIdx.x < 32) rebuild(made, &draft, r);
    map = made;
  }
  sync_cluster();
  out += blockIdx.x * (tensor_tile_bytes + 8);
  if (threadIdx.x == 0) {
    ASM("prefetch.tensormap [%0];", "l"(map));
    if (r.action < TensorAction::store) expect(&barrier, r.bytes);
    if (rank() == 0) issue(map, r, shared(tile + r.shared_offset), shared(&barrier));
    if (r.action < TensorAction::store) out[tensor_tile_bytes] = wait(&barrier, 0);
    finish_stores();
  }
  sync_cluster();
  copy_words(out, tile, tensor_tile_bytes);
}
