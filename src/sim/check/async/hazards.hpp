#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/regions.hpp"

namespace cujit::sim::check {

/// What the lanes of a site did, for a report.
struct Deed {
  std::string action;
  Site site;
};

/// Words the findings about asynchronous work and clusters.
class Hazards {
 public:
  /// An address in a space, or in none.
  struct Place {
    Space space = Space::generic;
    std::uint64_t address = 0;
  };

  Hazards(const LaunchView& view, LaunchFindings& findings, Regions& regions,
          const std::vector<Label>& shared)
      : view_{view}, findings_{findings}, regions_{regions}, shared_{shared} {}

  /// The first deed is of the running instruction, unless `is_past`.
  void add(Check check, const char* summary, Place place, const std::vector<Deed>& deeds,
           bool is_past = false);

 private:
  const LaunchView& view_;
  LaunchFindings& findings_;
  Regions& regions_;
  const std::vector<Label>& shared_;
};

inline Site with_lane(Site site, unsigned lane) {
  site.lanes = LaneMask{1} << lane;
  return site;
}

}  // namespace cujit::sim::check
