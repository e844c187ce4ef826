#pragma once

#include <cstddef>
#include <vector>

#include <cujit/tune.hpp>

namespace cujit::detail {

/// The variants that the options allow, and the compiles that they need.
struct Space {
  struct Point {
    Variant variant;
    LaunchConfig config;
    std::size_t build;
  };

  /// One compile, shared by the points `first` to before `end`. Its kernel is the last in
  /// `options`.
  struct Build {
    CompileOptions options;
    std::size_t first;
    std::size_t end;
  };

  /// Throws ArgumentError if the options are malformed or allow no variant.
  Space(const TuneOptions& options, Arch device_arch, SourceLocation at);

  const Build& build_of(std::size_t point) const { return builds[points[point].build]; }

  std::vector<Point> points;
  std::vector<Build> builds;
};

}  // namespace cujit::detail
