#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tune/space.hpp"

namespace cujit::detail {

struct Findings {
  std::vector<Trial> trials;         ///< One for each point of the space, in its order.
  std::vector<std::size_t> ranking;  ///< Of the points, best first.
  std::optional<Binary> winner;      ///< Empty if no variant works.
  /// False if a variant failed for a reason that may pass, such as a lack of memory.
  bool is_repeatable = true;
};

/// Tries the variants as their compiles end, then times the leaders again.
Findings search(const Stream& stream, const Program& program, const TuneOptions& options,
                const Space& space, SourceLocation at);

}  // namespace cujit::detail
