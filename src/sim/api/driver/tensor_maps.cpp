#include <cstring>

#include "sim/api/driver/common.hpp"
#include "sim/exec/async/tensor_map.hpp"

namespace cujit::sim::driver {
namespace {

static_assert(sizeof(CUtensorMap) == tensor_map_bytes);

unsigned alignment_for(unsigned interleave) {
  return interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
}

/// What both kinds have. `row` is the number of elements along the innermost axis of a copy.
TensorDescription describe_tensor(CUtensorMapDataType type, cuuint32_t rank, void* address,
                                  const cuuint64_t* shape, const cuuint64_t* strides,
                                  const cuuint32_t* steps, cuuint32_t row,
                                  CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                  CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  require(Context::current().device.arch() >= 90, CUDA_ERROR_NOT_SUPPORTED);
  if (type >= std::size(tensor_elements)) fail_unsupported("a tensor map of packed elements");
  const bool is_plain = interleave == CU_TENSOR_MAP_INTERLEAVE_NONE;
  require(rank >= (is_plain ? 1U : 3U) && rank <= 5 && interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
          swizzle <= CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  require(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
  require(interleave != CU_TENSOR_MAP_INTERLEAVE_32B || swizzle == CU_TENSOR_MAP_SWIZZLE_32B);
  const unsigned row_bytes = row * size_of(tensor_elements[type].type);
  require(row_bytes % 16 == 0 &&
          (!is_plain || swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row_bytes <= 16U << swizzle));

  TensorDescription made{};
  made.address = reinterpret_cast<std::uintptr_t>(address);
  require(made.address % alignment_for(interleave) == 0);
  for (cuuint32_t i = 0; i < rank; ++i) {
    require(array_of(shape, rank)[i] - 1 <= UINT32_MAX && array_of(steps, rank)[i] - 1 < 8);
    made.last_index[i] = static_cast<std::uint32_t>(shape[i] - 1);
    made.steps[i] = static_cast<std::uint8_t>(steps[i]);
    if (i == 0) continue;
    made.strides[i - 1] = array_of(strides, rank - 1)[i - 1];
    require(strides[i - 1] % alignment_for(interleave) == 0 && strides[i - 1] >> 40 == 0);
  }
  made.type = static_cast<std::uint8_t>(type);
  made.last_axis = static_cast<std::uint8_t>(rank - 1);
  made.interleave = static_cast<std::uint8_t>(interleave);
  made.swizzle = static_cast<std::uint8_t>(swizzle);
  made.fills_with_nan = static_cast<std::uint8_t>(fill);
  return made;
}

void store_tensor(CUtensorMap* map, const TensorDescription& description) {
  require(map != nullptr && reinterpret_cast<std::uintptr_t>(map) % 64 == 0);
  *map = {};
  std::memcpy(map, &description, sizeof description);
}

}  // namespace

void cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                            void* address, const cuuint64_t* shape, const cuuint64_t* strides,
                            const cuuint32_t* box, const cuuint32_t* steps,
                            CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                            CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  TensorDescription made = describe_tensor(type, rank, address, shape, strides, steps, deref(box),
                                           interleave, swizzle, promotion, fill);
  for (cuuint32_t i = 0; i < rank; ++i) {
    require(box[i] - 1 < 256);
    made.box[i] = static_cast<std::uint16_t>(box[i]);
  }
  store_tensor(map, made);
}

void cuTensorMapEncodeIm2col(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                             void* address, const cuuint64_t* shape, const cuuint64_t* strides,
                             const int* lower, const int* upper, cuuint32_t channels,
                             cuuint32_t pixels, const cuuint32_t* steps,
                             CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                             CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  require(rank >= 3 && channels - 1 < 256 && pixels - 1 < 1024);
  TensorDescription made = describe_tensor(type, rank, address, shape, strides, steps, channels,
                                           interleave, swizzle, promotion, fill);
  const int reach = 1 << (16 / (rank - 2) - 1);
  for (cuuint32_t i = 0; i < rank - 2; ++i) {
    for (const int corner : {array_of(lower, rank - 2)[i], array_of(upper, rank - 2)[i]})
      require(corner >= -reach && corner < reach);
    require(static_cast<std::int64_t>(shape[made.interleave != 0 ? i : i + 1]) + upper[i] >
            lower[i]);
    made.lower[i] = static_cast<std::int16_t>(lower[i]);
    made.upper[i] = static_cast<std::int16_t>(upper[i]);
  }
  made.box[0] = static_cast<std::uint16_t>(channels);
  made.box[1] = static_cast<std::uint16_t>(pixels);
  made.is_im2col = 1;
  store_tensor(map, made);
}

void cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  Context::current();
  TensorDescription known{};
  std::memcpy(&known, &deref(map), sizeof known);
  known.address = reinterpret_cast<std::uintptr_t>(address);
  require(known.address % alignment_for(known.interleave) == 0);
  store_tensor(map, known);
}

}  // namespace cujit::sim::driver
