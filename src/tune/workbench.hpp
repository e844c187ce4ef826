#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <cujit/tune.hpp>

namespace cujit::detail {

/// Runs kernels on the sample arguments, each time from the memory's first contents.
class Workbench {
 public:
  /// Waits for the stream and makes the references. The arguments must outlive the object.
  Workbench(const Stream& stream, const TuneOptions& options, SourceLocation at);

  /// Saves the arguments that this kernel may write. Call it before running the kernel.
  void protect_from(const Kernel& kernel);

  /// One run whose outputs are to be judged. Gives its milliseconds.
  float run_for_check(const Kernel& kernel, const LaunchConfig& config);
  /// Why the outputs of that run are wrong, if they are.
  std::optional<std::string> judge(const Variant& variant);

  /// Appends the milliseconds of `runs` runs, which are queued together to keep the device busy.
  void time(const Kernel& kernel, const LaunchConfig& config, int runs, std::vector<float>& times);

  /// Blocks until the memory is as it first was.
  void put_back();

 private:
  /// The copy is on the device if there is room.
  struct Saved {
    DeviceSpan<std::byte> memory;
    DevicePtr<std::byte> on_device{};
    std::vector<std::byte> on_host{};
  };

  struct Reference {
    const Expect& expect;
    std::span<const std::byte> values;
    bool was_met_before = false;
  };

  void add_reference(const Expect& expect);
  void save(const DeviceSpan<std::byte>& memory);
  void restore();
  void launch_between_events(const Kernel& kernel, const LaunchConfig& config, std::size_t run);
  float elapsed_ms(std::size_t run) const;
  std::optional<std::string> mismatch(const Reference& reference);

  const Stream& stream_;
  const TuneOptions& options_;
  SourceLocation at_;
  std::vector<Saved> saved_;
  std::vector<Reference> references_;
  std::vector<Event> events_;  // Two for each run of a batch.
  std::vector<std::byte> downloaded_;
};

}  // namespace cujit::detail
