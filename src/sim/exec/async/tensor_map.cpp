// Which bytes of a tensor a copy takes. Where the ISA is silent, this follows an H200.

#include "sim/exec/async/tensor_map.hpp"

#include <algorithm>
#include <array>

#include "sim/ir/memory.hpp"

namespace cujit::sim {
namespace {

using TensorPoint = std::array<std::int64_t, 5>;

/// What one step along axis 0 covers: an element, or in an interleaved tensor a slice of a pixel's
/// channels. That tensor's axes are the spatial ones, then the slices, then the images.
std::uint32_t unit_bytes(const TensorDescription& map) {
  return map.interleave != 0 ? 8U << map.interleave : size_of(tensor_elements[map.type].type);
}

unsigned first_spatial_axis(const TensorDescription& map) { return map.interleave != 0 ? 0 : 1; }

/// The units of one row.
std::uint32_t row_units(const TensorDescription& map) {
  return map.interleave != 0 ? 1 : map.box[0];
}

/// A row that is narrower than the swizzle's span still takes all of it.
std::uint32_t row_pitch(const TensorDescription& map) {
  return map.interleave == 0 && map.swizzle != 0 ? 16U << map.swizzle
                                                 : row_units(map) * unit_bytes(map);
}

/// How many rows a tiled box has along an axis.
std::uint32_t rows_along(const TensorDescription& map, unsigned axis) {
  if (axis == (map.interleave != 0 ? map.last_axis - 1U : 0U)) return 1;
  return (map.box[axis] + map.steps[axis] - 1U) / map.steps[axis];
}

std::uint64_t row_count(const TensorDescription& map) {
  if (map.is_im2col != 0) return map.box[1];
  std::uint64_t count = 1;
  for (unsigned axis = 0; axis <= map.last_axis; ++axis) count *= rows_along(map, axis);
  return count;
}

std::int64_t last_pixel(const TensorDescription& map, unsigned spatial) {
  return std::int64_t{map.last_index[first_spatial_axis(map) + spatial]} + map.upper[spatial];
}

bool is_well_formed(const TensorDescription& map) {
  if (map.type >= std::size(tensor_elements) || map.last_axis > 4 || map.interleave > 2 ||
      map.swizzle > 3 || map.address % 16 != 0 ||
      ((map.interleave != 0 || map.is_im2col != 0) && map.last_axis < 2)) {
    return false;
  }
  for (unsigned axis = 0; axis <= map.last_axis; ++axis) {
    const unsigned most = map.is_im2col != 0 && axis == 1 ? 1024 : 256;
    if (map.steps[axis] - 1U >= 8 || (axis > 0 && map.strides[axis - 1] % 16 != 0) ||
        ((map.is_im2col == 0 || axis < 2) && map.box[axis] - 1U >= most)) {
      return false;
    }
  }
  const std::uint32_t bytes = row_units(map) * unit_bytes(map);
  return bytes % 16 == 0 && bytes <= row_pitch(map);
}

void add_row(const TensorDescription& map, bool stores, const TensorPoint& at, std::uint32_t offset,
             std::vector<TensorRow>& rows) {
  const std::int64_t unit = unit_bytes(map);
  const std::int64_t size = row_units(map) * unit;
  std::uint64_t address = map.address + static_cast<std::uint64_t>(at[0] * unit);
  const std::int64_t begin = std::clamp<std::int64_t>(-at[0] * unit, 0, size);
  std::int64_t end = std::clamp((map.last_index[0] + std::int64_t{1} - at[0]) * unit, begin, size);
  // A store is clipped only to whole pieces of 16 bytes, and so overwrites a row's padding.
  const std::int64_t padding = stores ? -end & 15 : 0;
  end += padding;
  for (unsigned axis = 1; axis <= map.last_axis; ++axis) {
    if (at[axis] < 0 || at[axis] > map.last_index[axis]) end = begin;
    address += static_cast<std::uint64_t>(at[axis]) * map.strides[axis - 1];
  }
  const auto add = [&](std::int64_t from, std::int64_t to, bool is_outside) {
    if (from == to || (is_outside && stores)) return;
    rows.push_back(
        {address + static_cast<std::uint64_t>(from), offset + static_cast<std::uint32_t>(from),
         static_cast<std::uint32_t>(to - from), is_outside, static_cast<std::uint8_t>(padding)});
  };
  add(0, begin, true);
  add(begin, end, false);
  add(end, size, true);
}

}  // namespace

const char* find_flaw(const TensorDescription& map, const TensorQuery& query) {
  if (!is_well_formed(map)) return "its tensor map is not a valid one";
  if (map.last_axis + 1U != query.rank) return "its tensor map has another number of dimensions";
  if ((map.is_im2col != 0) != query.is_im2col) return "only one of it and its tensor map is im2col";
  if (std::int64_t{query.at[0]} * unit_bytes(map) % 16 != 0) {
    return "its innermost coordinate is not at a multiple of 16 bytes";
  }
  if (query.stores && std::ranges::any_of(query.at, [](std::int32_t at) { return at < 0; })) {
    return "a store's coordinates cannot be negative";
  }
  for (unsigned i = 0; query.is_im2col && i + 2 < query.rank; ++i) {
    const std::int32_t at = query.at[first_spatial_axis(map) + i];
    if (at < map.lower[i] || at > last_pixel(map, i)) return "it starts outside the bounding box";
    if (query.stores && (map.lower[i] < 0 || map.upper[i] > 0)) {
      return "a store's bounding box must be inside the tensor";
    }
  }
  return nullptr;
}

std::uint64_t tile_extent(const TensorDescription& map) {
  return (row_count(map) - 1) * row_pitch(map) + std::uint64_t{row_units(map)} * unit_bytes(map);
}

void list_rows(const TensorDescription& map, const TensorQuery& query,
               std::vector<TensorRow>& rows) {
  const auto count = static_cast<std::uint32_t>(row_count(map));
  const std::uint32_t pitch = row_pitch(map);
  const unsigned spatial = first_spatial_axis(map);
  TensorPoint at{};
  std::ranges::copy(query.at, at.begin());
  // The axes that the walk moves along, like the digits of a counter.
  struct Digit {
    unsigned axis;
    std::int64_t first;
    std::int64_t last;
  };
  std::array<Digit, 5> digits{};
  std::size_t used = 0;
  if (query.is_im2col) {
    for (unsigned i = 0; i + 2 < query.rank; ++i) {
      at[spatial + i] += query.offsets[i];
      digits[used++] = {spatial + i, map.lower[i] + query.offsets[i],
                        last_pixel(map, i) + query.offsets[i]};
    }
    digits[used++] = {map.last_axis, 0, INT64_MAX};
  } else {
    for (unsigned axis = 0; axis <= map.last_axis; ++axis) {
      if (rows_along(map, axis) > 1)
        digits[used++] = {axis, at[axis], at[axis] + map.box[axis] - 1};
    }
  }
  rows.reserve(count);
  for (std::uint32_t row = 0; row < count; ++row) {
    add_row(map, query.stores, at, row * pitch, rows);
    for (std::size_t i = 0; i < used; ++i) {
      const auto [axis, first, last] = digits[i];
      at[axis] += map.steps[axis];
      if (at[axis] <= last) break;
      at[axis] = first;
    }
  }
}

}  // namespace cujit::sim
