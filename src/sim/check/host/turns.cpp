#include "sim/check/host/turns.hpp"

#include "sim/machine/machine.hpp"

namespace cujit::sim::check {

using namespace std::chrono_literals;

void Turns::remove(const machine::Task& task) {
  unfinished_.erase(task.id);
  std::erase(running_, &task);
  wake_first();
}

void Turns::wake_first() {
  if (!waiting_.empty()) waiting_.begin()->second->notify_one();
}

bool Turns::must_wait(const machine::Task& task) {
  if (has_trial()) return true;
  for (auto& [id, earlier] : unfinished_) {
    if (id >= task.id) break;
    const machine::Operation& operation = earlier.task->operation;
    if (work_of(*earlier.task).is_stalled) continue;
    if (earlier.has_begun && std::holds_alternative<machine::KernelLaunch>(operation)) return true;
    // Only time can tell whether a host function, say, is waiting.
    if (!earlier.in_the_way_since) earlier.in_the_way_since = Clock::now();
    if (Clock::now() - *earlier.in_the_way_since < 100ms) return true;
  }
  return false;
}

void Turns::wait(const machine::Task& task) {
  std::unique_lock lock{machine::Machine::get().mutex, std::adopt_lock};
  std::condition_variable woken;
  const auto place = waiting_.emplace(task.id, &woken).first;
  while (place != waiting_.begin() || must_wait(task)) {
    if (place == waiting_.begin()) {
      woken.wait_for(lock, 2ms);
    } else {
      woken.wait(lock);
    }
  }
  waiting_.erase(place);
  wake_first();
  lock.release();
  unfinished_.at(task.id).has_begun = true;
  running_.push_back(&task);
}

}  // namespace cujit::sim::check
