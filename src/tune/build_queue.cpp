#include "tune/build_queue.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "platform/process.hpp"

namespace cujit::detail {

BuildQueue::BuildQueue(const Program& program, const Space& space, bool spread, SourceLocation at)
    : program_{program},
      space_{space},
      at_{at},
      most_started_{std::size_t{4} * platform::usable_cores()},
      waiting_(space.builds.size()) {
  std::iota(waiting_.rbegin(), waiting_.rend(), std::size_t{0});
  if (spread) std::shuffle(waiting_.begin(), waiting_.end() - 1, std::minstd_rand{});
}

BuildQueue::~BuildQueue() {
  for (const Started& started : started_) started.job.cancel();
}

std::optional<BuildQueue::Started> BuildQueue::take() {
  for (; !waiting_.empty() && started_.size() < most_started_; waiting_.pop_back()) {
    const std::size_t build = waiting_.back();
    started_.push_back({build, program_.compile_async(space_.builds[build].options, at_)});
  }
  const auto ended = std::ranges::find_if(started_, &CompileJob::ready, &Started::job);
  if (ended == started_.end()) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    return std::nullopt;
  }
  Started taken = std::move(*ended);
  started_.erase(ended);
  return taken;
}

}  // namespace cujit::detail
