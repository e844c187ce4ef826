#pragma once

#include <optional>
#include <vector>

#include "sim/native/emit/expr.hpp"
#include "sim/native/plan/shape.hpp"

namespace cujit::sim::native {

/// A load or store at linear addresses, as a few plain vector accesses and shuffles.
class LaneLayout {
 public:
  /// Lanes that share a step, and so lie at fixed distances from each other.
  struct Group {
    std::int64_t step = 0;
    std::int64_t low = 0;   ///< The least offset.
    std::int64_t high = 0;  ///< The end of the access with the greatest.
    Expr start{};           ///< Where the host keeps `low`. The caller sets it.
  };

  /// Each lane accesses `count` elements of `bits`. Nothing if the lanes are too scattered.
  static std::optional<LaneLayout> of(const Shape& address, unsigned bits, unsigned count,
                                      bool stores);

  /// Reads for all lanes, and what lies between them.
  [[nodiscard]] Expr load_element(unsigned element) const {
    return load_lanes(0, warp_size, element);
  }
  /// `lanes` is a vector of bits, or nothing for all.
  void store_elements(const std::vector<Expr>& elements, Expr lanes) const;

  std::vector<Group> groups;

 private:
  /// Lanes of one group that are near enough for one access.
  struct Run {
    std::size_t group = 0;
    std::int64_t low = 0;
    std::int64_t high = 0;
    std::vector<unsigned> lanes{};  ///< By offset.
  };

  [[nodiscard]] std::vector<Run> runs_among(unsigned first, unsigned count) const;
  [[nodiscard]] bool is_whole(const std::vector<Run>& runs) const;
  /// The runs that the lanes end up in, once they are halved for as long as that helps.
  void divide(unsigned first, unsigned count, std::vector<Run>& runs) const;
  [[nodiscard]] Expr load_lanes(unsigned first, unsigned count, unsigned element) const;
  [[nodiscard]] Expr start_of(const Run& run) const;

  Shape address_;
  std::int64_t element_bytes_ = 0;
  std::int64_t lane_bytes_ = 0;
  bool stores_ = false;
};

}  // namespace cujit::sim::native
