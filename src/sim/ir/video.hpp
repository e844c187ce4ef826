#pragma once

#include <array>
#include <cstdint>

namespace cujit::sim::ir {

enum class VideoKind : std::uint8_t {
  eq,
  ne,
  lt,
  le,
  gt,
  ge,
  add,
  sub,
  average,
  distance,
  min,
  max,
  shl,
  shr
};

/// Part of a source: `bits` bits of the 64 that are b above a.
struct VideoPart {
  unsigned position = 0;
  unsigned bits = 0;
};

/// The detail of a video instruction.
struct Video {
  VideoKind kind = {};
  unsigned count = 1;  ///< Elements in a word.
  bool signed_result = false;
  std::array<bool, 2> signed_source = {};
  std::array<std::array<VideoPart, 4>, 2> parts = {};
  unsigned written = 0xf;  ///< One bit an element.
  bool saturates = false;
  bool accumulates = false;
  bool wraps = false;
};

}  // namespace cujit::sim::ir
