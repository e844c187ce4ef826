#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/work.hpp"

namespace cujit::sim::check {

/// Shadow memory is kept by lines, each of which a warp can access at once.
inline constexpr std::uint64_t line_bytes = 128;

/// A bit for each byte of a line.
__extension__ using LineMask = unsigned __int128;

/// What one place of one task does to memory.
struct Use {
  enum Flag : std::uint8_t { writes = 1, is_strong = 2, is_signal = 4 };

  LineMask bytes = 0;
  std::uint32_t tick = 0;
  std::uint32_t chain : 24 = 0;
  /// `is_strong`: volatile or atomic. `is_signal`: a copy small enough to set a flag.
  std::uint32_t flags : 8 = 0;
  std::uint32_t origin = 0;  ///< For `Regions::origin`.
  std::uint32_t stream = 0;

  [[nodiscard]] Moment moment() const { return {chain, tick}; }
};

/// The uses of an allocation that later work may still conflict with, exact to the byte.
class History {
 public:
  struct Conflict {
    Use earlier;
    std::uint64_t offset = 0;
  };

  explicit History(std::uint64_t size) : size_{size} {}

  /// Adds a use of a range by work that follows `clock`, and appends the first conflict with each
  /// earlier place to `conflicts`.
  void add(Use use, std::uint64_t offset, std::uint64_t size, const WorkClock& clock,
           std::vector<Conflict>& conflicts);

 private:
  static constexpr std::uint64_t page_bytes = 256 * line_bytes;

  struct Line {
    std::array<Use, 2> uses{};
    std::unique_ptr<std::vector<Use>> more;
  };
  struct Page {
    Line whole;  ///< Stands for every line, while all uses were of the whole page.
    std::vector<Line> lines;
  };

  static void add_to(Line& line, Use use, std::uint64_t offset, const WorkClock& clock,
                     std::vector<Conflict>& conflicts);

  std::uint64_t size_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace cujit::sim::check
