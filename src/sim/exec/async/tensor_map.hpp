#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/type.hpp"

namespace cujit::sim {

/// What the bytes of a tensor map mean here. Axes are innermost first. A kernel may build one from
/// zeros, or forge one, so no value is trusted.
struct TensorDescription {
  std::uint64_t address;
  std::uint64_t strides[4];
  std::uint32_t last_index[5];
  std::uint16_t box[5];  ///< For im2col, the channels and the pixels.
  std::int16_t lower[3];
  std::int16_t upper[3];
  std::uint8_t steps[5];
  std::uint8_t type;  ///< In `tensor_elements`.
  std::uint8_t last_axis;
  std::uint8_t interleave;  ///< 0 for none, 1 for 16 bytes, 2 for 32.
  std::uint8_t swizzle;     ///< 0 for none, then 32, 64 and 128 bytes.
  std::uint8_t fills_with_nan;
  std::uint8_t is_im2col;
};

inline constexpr unsigned tensor_map_bytes = 128;
static_assert(sizeof(TensorDescription) <= tensor_map_bytes);

struct TensorElement {
  Type type;
  bool flushes = false;
};

/// In the order of `CUtensorMapDataType`.
inline constexpr TensorElement tensor_elements[]{
    {Type::u8},        {Type::u16},  {Type::u32},       {Type::s32}, {Type::u64},
    {Type::s64},       {Type::f16},  {Type::f32},       {Type::f64}, {Type::bf16},
    {Type::f32, true}, {Type::tf32}, {Type::tf32, true}};

/// What a tensor copy asks for, besides its map.
struct TensorQuery {
  unsigned rank = 0;
  bool is_im2col = false;
  bool stores = false;
  std::int32_t at[5]{};
  std::uint16_t offsets[3]{};
};

/// Bytes that lie side by side both in a tensor and, before swizzling, in the tile.
struct TensorRow {
  std::uint64_t address = 0;  ///< Unless it is outside the tensor.
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  bool is_outside = false;
  std::uint8_t padding = 0;  ///< How many of the last bytes lie past the tensor's row.
};

/// Null if hardware makes the copy, and else why it does not.
const char* find_flaw(const TensorDescription& map, const TensorQuery& query);

/// The bytes of shared memory from a tile's start to its end. The copy has no flaw.
std::uint64_t tile_extent(const TensorDescription& map);

/// The whole tile in order. The copy has no flaw, and its tile fits in shared memory.
void list_rows(const TensorDescription& map, const TensorQuery& query,
               std::vector<TensorRow>& rows);

}  // namespace cujit::sim
