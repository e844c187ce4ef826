#include "sim/exec/texture/footprint.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "sim/exec/texture/cube.hpp"
#include "sim/exec/texture/texel.hpp"

namespace cujit::sim::texture {
namespace {

using std::int64_t;
using Edge = Texture::Edge;
using Place = std::array<int64_t, 3>;

constexpr int64_t outside = -1;

/// floor(x × 2^bits). A NaN or a subnormal counts as 0.
int64_t fixed_point(float x, int bits, float limit) {
  if (!(std::abs(x) >= 0x1p-126F)) return 0;
  const float scaled = std::clamp(x, -limit, limit) * static_cast<float>(1 << bits);
  const auto whole = static_cast<int64_t>(scaled);
  return static_cast<float>(whole) > scaled ? whole - 1 : whole;
}

/// A coordinate in 512ths of a texel.
int64_t position(float x, int64_t size, bool is_normalized) {
  if (!is_normalized) return fixed_point(x, 9, 0x1p24F);
  const int bits = size <= 1 << 13 ? 21 : size <= 1 << 16 ? 22 : 23;
  return fixed_point(x, bits, 0x1p21F) * size >> (bits - 9);
}

int64_t fold(int64_t index, int64_t size, Edge edge) {
  if (index >= 0 && index < size) return index;
  if (edge == Edge::border) return outside;
  if (edge == Edge::clamp) return index < 0 ? 0 : size - 1;
  const int64_t period = edge == Edge::wrap ? size : 2 * size;
  index %= period;
  if (index < 0) index += period;
  return index < size ? index : period - 1 - index;
}

/// The length of a vector, as hardware estimates it.
float rough_length(std::array<float, 3> v) {
  for (float& x : v) x = std::isnan(x) ? 0 : std::abs(x);
  std::ranges::sort(v);
  return v[2] + v[1] * (11 / 32.F) + v[0] / 4;
}

class Locator {
 public:
  Locator(const Texture& texture, const SampleRequest& request, const Query& query,
          Footprint& footprint)
      : texture_{texture}, request_{request}, query_{query}, out_{footprint}, at_{query.at} {}

  void by_index() {
    const bool has_level = request_.level == SampleRequest::Level::given;
    const auto number = has_level ? std::bit_cast<std::uint32_t>(query_.level) : 0;
    if (number >= texture_.levels.size()) return;
    const Texture::Level& level = texture_.levels[number];
    Place place{0, 0, query_.layer & 0xffffU};
    for (unsigned axis = 0; axis < request_.geometry.axes; ++axis)
      place[axis] = int64_t{std::bit_cast<std::int32_t>(at_[axis])} + offset(axis);
    for (unsigned axis = 0; axis < 3; ++axis) {
      place[axis] = fold(place[axis], level.size[axis], has_level ? Edge::clamp : Edge::border);
      if (place[axis] == outside) return;
    }
    set(0, level, place, whole_weight);
  }

  void by_coordinates() {
    const int64_t faces = texture_.geometry.is_cube ? 6 : 1;
    if (request_.geometry.is_layered)
      slice_ = faces * std::min<int64_t>(query_.layer, texture_.levels[0].size[2] / faces - 1);
    if (texture_.geometry.is_cube) {
      face_ = face_towards(query_.at);
      at_ = project(query_.at, face_);
    }
    if (request_.gathered >= 0) return add_squares(texture_.levels[0], whole_weight);
    const int level = texture_.levels.size() > 1 ? choose_level() : 0;
    const int upper = level % whole_weight;
    const Texture::Level* first = &texture_.levels[static_cast<std::size_t>(level / whole_weight)];
    if (!texture_.blends_texels && !texture_.blends_levels)
      return set(0, *first, nearest(*first), whole_weight);
    add_squares(*first, whole_weight - upper);
    if (upper != 0) add_squares(first[1], upper);
  }

 private:
  /// Hardware keeps four bits of it, or six for a gather.
  [[nodiscard]] int64_t offset(unsigned axis) const {
    const int spare = request_.gathered >= 0 ? 26 : 28;
    return query_.offsets[axis] << spare >> spare;
  }
  [[nodiscard]] int64_t position_along(unsigned axis, const Texture::Level& level) const {
    return position(at_[axis], level.size[axis], texture_.is_normalized) + offset(axis) * 512;
  }
  /// A plain row is sampled as an image of one row, at its upper edge.
  [[nodiscard]] unsigned axes() const {
    return texture_.geometry.axes == 1 && !texture_.geometry.is_layered ? 2
                                                                        : texture_.geometry.axes;
  }

  [[nodiscard]] Place nearest(const Texture::Level& level) const {
    Place place{0, 0, slice_ + face_};
    for (unsigned axis = 0; axis < axes(); ++axis) {
      const Edge edge = texture_.is_seamless ? Edge::clamp : texture_.edges[axis];
      place[axis] = fold(position_along(axis, level) >> 9, level.size[axis], edge);
    }
    return place;
  }

  /// In 256ths: the base-2 logarithm of how many texels the longest side or diagonal spans.
  [[nodiscard]] int level_from_gradients() const {
    std::array<std::array<float, 3>, 4> sides{query_.gradients[0], query_.gradients[1]};
    for (unsigned side = 0; side < 2 && texture_.geometry.is_cube; ++side) {
      for (unsigned axis = 0; axis < 3; ++axis) sides[side][axis] += query_.at[axis];
      sides[side] = project_unfolded(sides[side], face_);
      for (unsigned axis = 0; axis < 2; ++axis) sides[side][axis] -= at_[axis];
    }
    for (unsigned axis = 0; axis < 3; ++axis) {
      const auto size = static_cast<float>(axis < axes() ? texture_.levels[0].size[axis] : 0);
      const float x = sides[0][axis] *= size;
      const float y = sides[1][axis] *= size;
      sides[2][axis] = (x + y) * (11 / 16.F);
      sides[3][axis] = (x - y) * (11 / 16.F);
    }
    float longest = 0x1p-60F;
    for (const auto& side : sides) longest = std::max(longest, rough_length(side));
    return static_cast<int>(std::lround(std::log2(std::min(longest, 0x1p60F)) * whole_weight));
  }

  /// In 256ths.
  [[nodiscard]] int choose_level() const {
    const auto fixed = [](float x) {
      return std::isnan(x) ? 0 : static_cast<int>(std::clamp(x, -64.F, 64.F) * whole_weight);
    };
    int level = request_.level == SampleRequest::Level::from_gradients ? level_from_gradients()
                                                                       : fixed(query_.level);
    if (request_.level != SampleRequest::Level::base) level += fixed(texture_.level_bias);
    level = std::min(std::max(level, fixed(texture_.least_level)), fixed(texture_.greatest_level));
    level = std::clamp(level, 0, static_cast<int>(texture_.levels.size() - 1) * whole_weight);
    return texture_.blends_levels ? level : (level + whole_weight / 2) & -whole_weight;
  }

  void set(unsigned tap, const Texture::Level& level, const Place& place, int weight) {
    out_.weights[tap] = static_cast<std::int16_t>(weight);
    out_.addresses[tap] = Footprint::border;
    if ((place[0] | place[1] | place[2]) < 0) return;
    const auto [x, y, z] = std::bit_cast<std::array<std::uint64_t, 3>>(place);
    const unsigned shift = texture_.format.is_compressed() ? 2 : 0;
    out_.addresses[tap] = level.address + z * level.slice_pitch + (y >> shift) * level.row_pitch +
                          (x >> shift) * texture_.format.element_bytes();
    out_.indices[tap] = static_cast<std::uint8_t>(y % 4 * 4 + x % 4);
  }

  void add_squares(const Texture::Level& level, int weight) {
    if (!texture_.blends_texels && request_.gathered < 0) {
      const unsigned first = 4 * out_.squares++;
      std::fill_n(&out_.weights[first], 4, 0);
      return set(first, level, nearest(level), weight);
    }
    Place corner{};
    std::array<int, 3> fractions{};
    for (unsigned axis = 0; axis < axes(); ++axis) {
      int64_t at = ((position_along(axis, level) + 1) >> 1) - whole_weight / 2;
      if (texture_.edges[axis] == Edge::clamp && !texture_.is_seamless && request_.gathered < 0)
        at = std::clamp<int64_t>(at, 0, (level.size[axis] - 1) * whole_weight);
      corner[axis] = at >> 8;
      fractions[axis] = static_cast<int>(at & 255);
    }
    if (axes() < 3) return add_square(level, corner, slice_ + face_, fractions, weight);
    const int far = weight - share(weight, whole_weight - fractions[2]);
    for (const int step : {0, 1}) {
      add_square(level, corner, fold(corner[2] + step, level.size[2], texture_.edges[2]), fractions,
                 step != 0 ? far : weight - far);
    }
  }

  static int share(int weight, int fraction) { return (weight * fraction + 128) >> 8; }

  /// The weight is split between the columns, and then within each, so the four always add up.
  void add_square(const Texture::Level& level, const Place& corner, int64_t slice,
                  const std::array<int, 3>& fractions, int weight) {
    const int right = share(weight, fractions[0]);
    const int first = share(weight - right, whole_weight - fractions[1]);
    const int last = share(right, fractions[1]);
    std::array weights{first, right - last, weight - right - first, last};
    if (request_.gathered >= 0) weights.fill(whole_weight);
    const unsigned tap = 4 * out_.squares++;
    if (texture_.is_seamless) return add_across_faces(tap, level, corner, weights);
    for (unsigned i = 0; i < 4; ++i) {
      set(tap + i, level,
          {fold(corner[0] + i % 2, level.size[0], texture_.edges[0]),
           fold(corner[1] + i / 2, level.size[1], texture_.edges[1]), slice},
          weights[i]);
    }
  }

  /// Three texels meet at a cube's corner, and share the weight of the fourth.
  void add_across_faces(unsigned tap, const Texture::Level& level, const Place& corner,
                        std::array<int, 4> weights) {
    const int64_t size = level.size[0];
    std::array<Place, 4> places{};
    for (unsigned i = 0; i < 4; ++i) {
      const int64_t x = std::clamp<int64_t>(corner[0] + i % 2, -1, size);
      const int64_t y = std::clamp<int64_t>(corner[1] + i / 2, -1, size);
      places[i] = {fold(x, size, Edge::clamp), fold(y, size, Edge::clamp), face_};
      const int edges_crossed = (places[i][0] != x) + (places[i][1] != y);
      if (edges_crossed == 1) places[i] = over_the_edge(x, y, face_, size);
      places[i][2] += slice_;
      if (edges_crossed != 2) continue;
      const int third = (weights[i] + 1) / 3;
      weights[i ^ 1U] += third;
      weights[i ^ 2U] += third;
      weights[i ^ 3U] += std::exchange(weights[i], 0) - 2 * third;
    }
    for (unsigned i = 0; i < 4; ++i) set(tap + i, level, places[i], weights[i]);
  }

  const Texture& texture_;
  const SampleRequest& request_;
  const Query& query_;
  Footprint& out_;
  std::array<float, 3> at_;
  int64_t slice_ = 0;  // The layer, or a cube's first face.
  unsigned face_ = 0;
};

}  // namespace

void locate(const Texture& texture, const SampleRequest& request, const Query& query,
            Footprint& footprint) {
  footprint.squares = 0;
  footprint.weights[0] = 0;
  // Hardware gives zeros for an image of another kind than the instruction's.
  const Geometry asked = request.geometry;
  if (asked.is_cube != texture.geometry.is_cube ||
      (asked.axes == 3) != (texture.geometry.axes == 3) ||
      texture.is_buffer != (request.has_indices && asked.axes == 1 && !asked.is_layered)) {
    return;
  }
  Locator locator{texture, request, query, footprint};
  if (request.has_indices) {
    locator.by_index();
  } else {
    locator.by_coordinates();
  }
}

bool reads_single_elements(const Texture& texture, const SampleRequest& request) {
  const Geometry shape = texture.geometry;
  return request.geometry.axes == shape.axes && request.geometry.is_layered == shape.is_layered &&
         !request.geometry.is_cube && !shape.is_cube && request.has_indices == texture.is_buffer &&
         request.level == SampleRequest::Level::base && !request.has_offsets &&
         request.gathered < 0 && (texture.is_buffer || !texture.blends_texels) &&
         !texture.blends_levels && texture.levels.size() == 1 && !texture.format.is_compressed();
}

void locate_elements(const Texture& texture, const SampleRequest& request,
                     const std::array<const std::uint32_t*, 4>& rows, std::uint64_t* addresses) {
  constexpr unsigned count = 32;
  const Texture::Level level = texture.levels[0];
  const std::array<std::uint64_t, 3> strides{texture.format.element_bytes(), level.row_pitch,
                                             level.slice_pitch};
  const auto last_layer = static_cast<std::uint64_t>(level.size[2] - 1);
  for (unsigned i = 0; i < count; ++i)
    addresses[i] = level.address + std::min<std::uint64_t>(rows[0][i], last_layer) * strides[2];
  for (unsigned axis = 0; axis < request.geometry.axes; ++axis) {
    const int64_t size = level.size[axis];
    const Edge edge = texture.is_buffer ? Edge::border : texture.edges[axis];
    const bool has_indices = request.has_indices;
    const bool is_normalized = texture.is_normalized;
    for (unsigned i = 0; i < count; ++i) {
      const std::uint32_t bits = rows[axis + 1][i];
      const int64_t index =
          fold(has_indices ? bits : position(std::bit_cast<float>(bits), size, is_normalized) >> 9,
               size, edge);
      const bool is_border = index == outside || addresses[i] == Footprint::border;
      addresses[i] = is_border ? Footprint::border
                               : addresses[i] + static_cast<std::uint64_t>(index) * strides[axis];
    }
  }
}

}  // namespace cujit::sim::texture
