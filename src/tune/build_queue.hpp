#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tune/space.hpp"

namespace cujit::detail {

/// Compiles a space in the background, a bounded number of builds ahead of the caller.
class BuildQueue {
 public:
  struct Started {
    std::size_t build;
    CompileJob job;
  };

  /// `spread` starts with the first build and takes the rest in a fixed, shuffled order, so that a
  /// search that is cut short has seen all parts of the space. The arguments must outlive the
  /// queue.
  BuildQueue(const Program& program, const Space& space, bool spread, SourceLocation at);
  BuildQueue(const BuildQueue&) = delete;
  BuildQueue& operator=(const BuildQueue&) = delete;
  /// Cancels what has not been taken.
  ~BuildQueue();

  bool empty() const { return waiting_.empty() && started_.empty(); }

  /// A build that has ended. If there is none, waits a moment and gives nothing.
  std::optional<Started> take();

 private:
  const Program& program_;
  const Space& space_;
  SourceLocation at_;
  std::size_t most_started_;
  std::vector<std::size_t> waiting_;  // The next is last.
  std::vector<Started> started_;
};

}  // namespace cujit::detail
