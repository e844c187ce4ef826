#pragma once

#include <optional>
#include <string>

#include "compile/digest.hpp"
#include "tune/space.hpp"

namespace cujit::detail {

/// What makes two devices alike enough to share a tuning.
struct DeviceModel {
  static DeviceModel of(const Device& device, SourceLocation at);

  std::string name;  ///< A simulated device's name says so.
  Arch arch;
  int multiprocessors;
  int driver_version;
};

/// Covers all that a tuning's answer rests on. Empty if a variant's compile cannot be cached.
/// Throws ArgumentError for a malformed compile option.
std::optional<Digest> tuning_key(const DeviceModel& device, const Program& program,
                                 const TuneOptions& options, const Space& space, SourceLocation at);

}  // namespace cujit::detail
