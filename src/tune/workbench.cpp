#include "tune/workbench.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "loader/driver.hpp"
#include "tune/compare.hpp"

namespace cujit::detail {

Workbench::Workbench(const Stream& stream, const TuneOptions& options, SourceLocation at)
    : stream_{stream}, options_{options}, at_{at} {
  stream.synchronize(at);  // So that no variant is blamed for earlier work.
  for (const TuneMemory& memory : options.restore) save(memory.bytes);
  for (const Expect& expect : options.expect) save(expect.memory.bytes);
  try {
    for (const Expect& expect : options.expect) add_reference(expect);
  } catch (...) {
    quietly([this] { put_back(); });
    throw;
  }
}

void Workbench::add_reference(const Expect& expect) {
  Reference& reference = references_.emplace_back(Reference{expect, expect.reference()});
  if (reference.values.size() != expect.memory.bytes.size()) {
    throw ArgumentError{
        fmt::format("cannot tune: .expect[{}] has {} values for memory of {} elements",
                    references_.size() - 1, reference.values.size() / expect.element.size,
                    expect.memory.bytes.size() / expect.element.size),
        at_};
  }
  restore();  // The reference may have been computed in the output itself.
  reference.was_met_before = !mismatch(reference);
}

void Workbench::save(const DeviceSpan<std::byte>& memory) {
  if (memory.empty() || std::ranges::count(saved_, memory, &Saved::memory) != 0) return;
  restore();  // It may overlap memory that a run has changed.
  Saved saved{memory};
  try {
    saved.on_device = stream_.upload(memory, at_);
  } catch (const OutOfMemory&) {
    saved.on_host = stream_.download(memory, at_);
  }
  saved_.push_back(std::move(saved));
}

void Workbench::protect_from(const Kernel& kernel) {
  const auto parameters = kernel.parameters();
  const std::vector<TuneMemory>& memory = options_.args.memory();
  for (std::size_t i = 0; i < std::min(parameters.size(), memory.size()); ++i) {
    if (!parameters[i].pointee_is_const) save(memory[i].bytes);
  }
}

void Workbench::restore() {
  for (const Saved& saved : saved_) {
    if (saved.on_host.empty()) {
      stream_.copy(saved.on_device, saved.memory, at_);
    } else {
      stream_.copy(saved.on_host, saved.memory, at_);
    }
  }
}

void Workbench::put_back() {
  restore();
  stream_.synchronize(at_);
}

void Workbench::launch_between_events(const Kernel& kernel, const LaunchConfig& config,
                                      std::size_t run) {
  while (events_.size() < 2 * (run + 1)) events_.emplace_back(stream_.context(), EventFlags{}, at_);
  events_[2 * run].record(stream_, at_);
  stream_.launch({kernel, at_}, config, options_.args.args());
  events_[2 * run + 1].record(stream_, at_);
}

float Workbench::elapsed_ms(std::size_t run) const {
  return events_[2 * run].elapsed_ms(events_[2 * run + 1], at_);
}

float Workbench::run_for_check(const Kernel& kernel, const LaunchConfig& config) {
  restore();
  for (const Reference& reference : references_) {
    // Otherwise a variant that writes nothing would pass, and win. All bits set is a NaN.
    if (reference.was_met_before) stream_.fill(reference.expect.memory.bytes, std::byte{0xff}, at_);
  }
  launch_between_events(kernel, config, 0);
  stream_.synchronize(at_);
  return elapsed_ms(0);
}

std::optional<std::string> Workbench::mismatch(const Reference& reference) {
  const Expect& expect = reference.expect;
  downloaded_.resize(std::max(downloaded_.size(), reference.values.size()));
  const std::span actual{downloaded_.data(), reference.values.size()};
  stream_.copy(expect.memory.bytes, actual, at_);
  return first_mismatch(actual, reference.values, expect.element, expect.tolerance);
}

std::optional<std::string> Workbench::judge(const Variant& variant) {
  for (std::size_t i = 0; i < references_.size(); ++i) {
    if (const auto why = mismatch(references_[i])) {
      return fmt::format(
          ".expect[{}]: {}{}", i, *why,
          references_[i].was_met_before
              ? " (it held the expected values before any run, so it was overwritten)"
              : "");
    }
  }
  if (options_.check && !options_.check(variant)) return ".check refused it";
  return std::nullopt;
}

void Workbench::time(const Kernel& kernel, const LaunchConfig& config, int runs,
                     std::vector<float>& times) {
  const auto count = static_cast<std::size_t>(runs);
  for (std::size_t run = 0; run < count; ++run) {
    restore();
    launch_between_events(kernel, config, run);
  }
  stream_.synchronize(at_);
  for (std::size_t run = 0; run < count; ++run) times.push_back(elapsed_ms(run));
}

}  // namespace cujit::detail
