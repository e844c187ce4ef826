#pragma once

#include <atomic>
#include <chrono>

#include <cujit/compile_job.hpp>

namespace cujit::detail {

/// Set by one thread, and polled by the one that does the work.
class Cancellation {
 public:
  static constexpr std::chrono::milliseconds poll_interval{10};

  void request() noexcept { requested_ = true; }

  void throw_if_requested() const {
    if (requested_) throw Cancelled{"the compile was cancelled"};
  }

 private:
  std::atomic<bool> requested_{false};
};

}  // namespace cujit::detail
