#pragma once

#include <map>
#include <vector>

#include "sim/native/plan/plan.hpp"

namespace cujit::sim::native {

/// What makes loads and stores faster, and has no bearing on their results.
struct AccessPlan {
  /// Scattered loads of neighbouring fields, with nothing between them that could change one. The
  /// first reads them all, a lane at a time, which beats a gather for each.
  struct Record {
    std::uint32_t first = 0;  ///< Its position.
    std::int64_t offset = 0;
    unsigned fields = 0;
  };

  explicit AccessPlan(const Plan& plan);

  /// By register: whether its lanes come from different places in memory, and so are unlikely to be
  /// in a row.
  std::vector<bool> is_looked_up;
  /// By position: whether it is the first access near its global address, and in no loop.
  std::vector<bool> is_streamed;
  std::map<std::uint32_t, Record> records;  ///< By the position of each load.
};

}  // namespace cujit::sim::native
