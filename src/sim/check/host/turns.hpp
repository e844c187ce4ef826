#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <optional>

#include <vector>
#include "sim/check/work.hpp"
#include "sim/machine/work/scheduler.hpp"

namespace cujit::sim::check {

/// What the checker noted when the task was queued.
inline Work& work_of(const machine::Task& task) { return *static_cast<Work*>(task.note.get()); }

/// Makes tasks run one at a time, in the order in which they were queued, so that findings repeat.
/// A task that seems to wait for a later one lets that one pass. Needs the machine's lock.
class Turns {
 public:
  /// For a task that is ready to start.
  void add(const machine::Task& task) { unfinished_[task.id] = {&task}; }
  void remove(const machine::Task& task);
  [[nodiscard]] bool must_wait(const machine::Task& task);
  /// Releases the machine's lock until it is `task`'s turn.
  void wait(const machine::Task& task);
  /// If so, every task must wait.
  [[nodiscard]] bool has_trial() const {
    return !running_.empty() && work_of(*running_.front()).is_on_trial;
  }
  /// Whether no other task has had its turn and is still running.
  [[nodiscard]] bool is_alone(const machine::Task& task) const {
    return running_.size() == 1 && running_.front() == &task;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    const machine::Task* task = nullptr;
    bool has_begun = false;
    std::optional<Clock::time_point> in_the_way_since{};
  };

  void wake_first();

  std::map<std::uint64_t, Entry> unfinished_;
  std::vector<const machine::Task*> running_;
  /// By task. Whatever holds one up holds up all after it, so only the first is ever woken.
  std::map<std::uint64_t, std::condition_variable*> waiting_;
};

}  // namespace cujit::sim::check
