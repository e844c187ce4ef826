#pragma once

#include <array>

#include <cujit/kernel.hpp>
#include <cujit/kernel_arg.hpp>
#include <cujit/launch_config.hpp>

namespace cujit::detail {

/// A launch that has passed every check, in the driver's terms.
class PreparedLaunch {
 public:
  /// Checks the kernel's context and the configuration. Throws ArgumentError.
  PreparedLaunch(const Context& context, const Kernel& kernel, const LaunchConfig& config,
                 SourceLocation at);
  /// Checks the arguments too, and points `parameters` at them.
  PreparedLaunch(const Context& context, const Kernel& kernel, const LaunchConfig& config,
                 const ArgumentList& arguments, SourceLocation at);
  PreparedLaunch(const PreparedLaunch&) = delete;
  PreparedLaunch& operator=(const PreparedLaunch&) = delete;

  /// True for `cover(0)`.
  bool is_empty() const noexcept { return grid[0] == 0; }

  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;

 private:
  std::array<void*, 64> pointers_;  // Left uninitialised: a launch fills what it needs.
};

/// The attributes for a cooperative or clustered launch; none for a plain one.
struct LaunchAttributes {
  explicit LaunchAttributes(const LaunchConfig& config);

  std::array<CUlaunchAttribute, 2> list{};
  unsigned count = 0;
};

}  // namespace cujit::detail
