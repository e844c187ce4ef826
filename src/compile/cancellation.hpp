#pragma once

#include <atomic>

#include <cujit/compile_job.hpp>

namespace cujit::detail {

/// Set by one thread, and polled by the one that does the work.
class Cancellation {
 public:
  void request() noexcept { requested_ = true; }
  bool is_requested() const noexcept { return requested_; }

  void throw_if_requested() const {
    if (requested_) throw Cancelled{"the compile was cancelled"};
  }

 private:
  std::atomic<bool> requested_{false};
};

}  // namespace cujit::detail
