#include "core/release_queue.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/context_state.hpp"
#include "core/resource.hpp"
#include "core/timeline.hpp"
#include "loader/driver.hpp"

namespace cujit::detail {
namespace {

/// A resource that was retired in a host callback.
struct Orphan {
  Resource* resource;
  std::shared_ptr<Resource> context;  // Its owner's share may be gone before its turn comes.
};

struct Queue {
  std::mutex mutex;
  std::vector<std::shared_ptr<Timeline>> watched;
  std::vector<Orphan> orphans;
  std::atomic<bool> has_work{false};
  std::atomic<void (*)()> tidy{nullptr};
};

Queue& queue() {
  static auto& instance = *new Queue;  // Never destroyed: static owners retire into it at exit.
  return instance;
}

void release_after_users(Resource* resource) {
  const auto users = resource->users();
  // Each stream holds a share, so the one that passes last destroys it.
  const std::shared_ptr<const Resource> last{resource};
  if (users.size() == 1 && resource->release_in_order(*users.front())) return;
  for (const auto& timeline : users) timeline->hold(last);
}

/// Returns whether it destroyed anything, which may have queued more.
bool collect_once() {
  Queue& state = queue();
  std::unique_lock lock{state.mutex};
  const auto orphans = std::exchange(state.orphans, {});
  const auto watched = state.watched;
  lock.unlock();

  for (const Orphan& orphan : orphans) release_after_users(orphan.resource);
  bool progressed = !orphans.empty();
  for (const auto& timeline : watched) progressed |= !timeline->take_passed().empty();

  lock.lock();
  std::erase_if(state.watched, [&](const auto& timeline) {
    // Only those that `watched` shares: a timeline must not be destroyed under the lock.
    return !timeline->is_holding() && std::ranges::find(watched, timeline) != watched.end();
  });
  state.has_work = !state.watched.empty() || !state.orphans.empty();
  lock.unlock();
  return progressed;
}

}  // namespace

void watch(std::shared_ptr<Timeline> timeline) {
  Queue& state = queue();
  const std::lock_guard lock{state.mutex};
  if (std::ranges::find(state.watched, timeline) == state.watched.end()) {
    state.watched.push_back(std::move(timeline));
  }
  state.has_work = true;
}

void collect() noexcept {
  thread_local bool collecting = false;
  if (!queue().has_work || collecting || is_forked() || InCallback::now()) return;
  collecting = true;
  quietly([] {
    while (collect_once() && queue().has_work) {
    }
  });
  collecting = false;
}

void tidy_after_releases(void (*tidy)()) noexcept { queue().tidy = tidy; }

void retire(Resource* resource) noexcept {
  if (is_forked()) return;  // It is the parent's, and so are any locks on it.
  thread_local bool is_releasing = false;
  const bool is_nested = std::exchange(is_releasing, true);
  quietly([&] {
    if (!InCallback::now()) return release_after_users(resource);
    ContextState* context = resource->unowned_context();
    Orphan orphan{resource, context != nullptr ? context->shared_from_this() : nullptr};
    const std::lock_guard lock{queue().mutex};
    queue().orphans.push_back(std::move(orphan));
    queue().has_work = true;
  });
  collect();
  if (auto* tidy = queue().tidy.load(); tidy != nullptr && !is_nested && !InCallback::now()) tidy();
  is_releasing = is_nested;
}

}  // namespace cujit::detail
