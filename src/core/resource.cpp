#include "core/resource.hpp"

#include <algorithm>
#include <atomic>

#include "core/timeline.hpp"

namespace cujit::detail {

std::uint64_t unique_id() noexcept {
  static std::atomic<std::uint64_t> next{1};
  return next.fetch_add(1, std::memory_order_relaxed);
}

void Resource::mark(Timeline& timeline, SourceLocation at) {
  const std::lock_guard lock{mutex_};
  std::weak_ptr<Timeline> added = timeline.weak_from_this();
  const auto is_this_one = [&](const auto& mark) {
    return !mark.owner_before(added) && !added.owner_before(mark);
  };
  if (std::ranges::none_of(marks_, is_this_one)) {
    prepare_for(&timeline, at);
    std::erase_if(marks_, [](const auto& mark) { return mark.expired(); });
    marks_.push_back(std::move(added));
  }
  timeline.remember(id_);
}

std::vector<std::shared_ptr<Timeline>> Resource::users() {
  const std::lock_guard lock{mutex_};
  std::vector<std::shared_ptr<Timeline>> alive;
  for (const auto& mark : marks_) {
    if (auto timeline = mark.lock()) alive.push_back(std::move(timeline));
  }
  return alive;
}

void Resource::forget_users() {
  const std::lock_guard lock{mutex_};
  marks_.clear();
}

void Resource::wait_for_accessors(SourceLocation at) {
  for (const auto& timeline : accessors()) timeline->wait(at);
}

}  // namespace cujit::detail
