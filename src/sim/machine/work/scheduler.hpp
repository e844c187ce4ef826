#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "sim/machine/work/operation.hpp"

namespace cujit::sim::machine {

/// An operation that has been queued. Streams, events and graphs are all edges between tasks.
struct Task {
  Operation operation;
  std::shared_ptr<Context> context;
  std::shared_ptr<Stream> stream{};  ///< These three are dropped once it is done.
  std::shared_ptr<void> keep_alive{};
  bool run_by_caller = false;  ///< `Scheduler::wait` runs it, which saves two thread switches.

  std::uint64_t id = 0;
  /// Its id, or for work that a Continuation queued, that of the task that the program queued.
  std::uint64_t queued_as = 0;
  bool done = false;
  std::chrono::steady_clock::time_point finished_at{};
  std::size_t unfinished_before = 0;
  std::vector<std::shared_ptr<Task>> successors{};
  bool is_held_back = false;
  bool is_awaited = false;
  mutable std::shared_ptr<void> note{};  ///< For the one observer that keeps data with each task.
};

using TaskPtr = std::shared_ptr<Task>;

/// Starts a thread that leaves signals to the program's own. Throws std::system_error.
void start_thread(std::function<void()> body);

/// Runs each task once those before it are done. Every task that is ready gets a thread, because
/// it may wait for another: a kernel can spin on a flag that a second stream sets.
class Scheduler {
 public:
  explicit Scheduler(std::mutex& machine_lock) : mutex_{machine_lock} {}

  TaskPtr submit(Task task, std::span<const TaskPtr> after);
  /// Keeps a task that cannot start yet from starting until `release`.
  static void hold(Task& task) { ++task.unfinished_before; }
  /// Puts a held task after `earlier`, which has not finished.
  static void release(const TaskPtr& task, Task& earlier);
  /// Releases the machine's lock until `task` is done.
  void wait(TaskPtr task);
  /// The same, but observers do not hear of it.
  void sleep_until_done(Task& task);
  /// Releases the machine's lock until some task has finished.
  void wait_for_progress();
  /// Likewise, until `done` holds, which it is asked whenever a task has finished. False after the
  /// deadline.
  bool wait_until(std::chrono::steady_clock::time_point deadline,
                  const std::function<bool()>& done);
  /// These two leave out the work that Continuations queued, which some other task follows.
  [[nodiscard]] std::uint64_t queued_count() const { return queued_; }
  [[nodiscard]] std::uint64_t finished_count() const { return finished_; }
  /// The tasks that are being performed.
  [[nodiscard]] std::span<const Task* const> under_way() const { return under_way_; }

  /// From now on, any other thread that submits a task waits for ever.
  void close() { closed_by_ = std::this_thread::get_id(); }
  /// From now on no task starts, and none counts as done, so the program's waits never return.
  void halt() { is_halted_ = true; }
  [[nodiscard]] bool is_halted() const { return is_halted_; }

  /// The id of the task queued last.
  [[nodiscard]] std::uint64_t last_id() const { return last_id_; }

 private:
  void dispatch(TaskPtr task);
  void run(Task& task, std::vector<TaskPtr>& unblocked);
  void run_and_dispatch(Task& task, bool as_worker);
  void stay_if_halted();
  void start_worker();
  void serve();

  std::mutex& mutex_;
  std::condition_variable work_posted_;
  std::condition_variable progress_;
  std::condition_variable awaited_;         // Spares most waiters a thread switch for every task.
  std::map<std::uint64_t, TaskPtr> ready_;  // Oldest first: every worker may be waiting for it.
  std::size_t idle_workers_ = 0;
  std::uint64_t last_id_ = 0;
  std::uint64_t queued_ = 0;
  std::uint64_t finished_ = 0;
  std::optional<std::thread::id> closed_by_;
  std::vector<const Task*> under_way_;
  bool is_halted_ = false;
};

}  // namespace cujit::sim::machine
