#include "sim/machine/work/scheduler.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

#include "sim/machine/context.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {
namespace {

/// Beyond this many threads, ready tasks wait their turn.
constexpr std::size_t most_workers = 256;
std::size_t worker_count = 0;

void wait_on(std::condition_variable& condition, std::mutex& held) {
  std::unique_lock lock{held, std::adopt_lock};
  condition.wait(lock);
  lock.release();
}

}  // namespace

void start_thread(std::function<void()> body) {
  // The engine's helpers inherit this mask.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<const sigset_t, decltype(restore)> restorer{&previous};
  std::thread{[body = std::move(body)] {
    pthread_setname_np(pthread_self(), "cujit-sim");
    body();
  }}.detach();
}

TaskPtr Scheduler::submit(Task description, std::span<const TaskPtr> after) {
  const bool is_new = description.queued_as == 0;
  while (is_new && closed_by_ && closed_by_ != std::this_thread::get_id()) wait_for_progress();
  auto task = std::make_shared<Task>(std::move(description));
  task->id = ++last_id_;
  if (is_new) {
    task->queued_as = task->id;
    ++queued_;
  }
  for (const TaskPtr& earlier : after) {
    if (earlier->done) continue;
    earlier->successors.push_back(task);
    ++task->unfinished_before;
  }
  task->context->pending.emplace_hint(task->context->pending.end(), task->id, task);
  if (task->stream) ++task->stream->backlog;
  notify(&MachineObserver::queued, *task, after);
  if (task->unfinished_before == 0) dispatch(task);
  return task;
}

void Scheduler::release(const TaskPtr& task, Task& earlier) {
  earlier.successors.push_back(task);
  notify(&MachineObserver::ordered, *task, earlier);
}

void Scheduler::dispatch(TaskPtr first) {
  // A list rather than recursion: a chain of markers can be any length.
  std::vector<TaskPtr> unblocked{std::move(first)};
  while (!unblocked.empty()) {
    TaskPtr task = std::move(unblocked.back());
    unblocked.pop_back();
    notify(&MachineObserver::ready, *task);
    if (task->run_by_caller) {
      if (task->is_awaited) awaited_.notify_all();
      continue;
    }
    for (MachineObserver* observer : Machine::get().observers)
      task->is_held_back |= observer->holds_back(*task);
    if (is_instant(task->operation) && !task->is_held_back) {
      run(*task, unblocked);
      continue;
    }
    ready_.emplace_hint(ready_.end(), task->id, task);
    if (ready_.size() > idle_workers_) {
      start_worker();
    } else if (ready_.size() > 1 || !this_thread().is_worker) {
      work_posted_.notify_one();
    }
  }
}

void Scheduler::run(Task& task, std::vector<TaskPtr>& unblocked) {
  notify(&MachineObserver::started, task);
  stay_if_halted();
  under_way_.push_back(&task);
  perform(task);
  std::erase(under_way_, &task);
  stay_if_halted();
  task.done = true;
  if (task.queued_as == task.id) ++finished_;
  task.finished_at = std::chrono::steady_clock::now();
  notify(&MachineObserver::finished, task);
  for (TaskPtr& successor : std::exchange(task.successors, {})) {
    if (--successor->unfinished_before == 0) unblocked.push_back(std::move(successor));
  }
  if (task.stream) --task.stream->backlog;
  task.context->pending.erase(task.id);
  task.operation = Marker{};
  task.keep_alive = nullptr;
  task.stream = nullptr;
  task.context = nullptr;
  if (task.is_awaited) awaited_.notify_all();
  progress_.notify_all();
}

void Scheduler::run_and_dispatch(Task& task, bool as_worker) {
  std::vector<TaskPtr> unblocked;
  run(task, unblocked);
  // A worker counts as idle from here on, so it takes the next task of its stream itself.
  if (as_worker) ++idle_workers_;
  for (TaskPtr& next : unblocked) dispatch(std::move(next));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's may change during the wait.
void Scheduler::wait(TaskPtr task) {
  while (!task->done) {
    if (task->run_by_caller && task->unfinished_before == 0) {
      task->run_by_caller = false;
      run_and_dispatch(*task, false);
    } else {
      task->is_awaited = true;
      wait_on(awaited_, mutex_);
    }
  }
  notify(&MachineObserver::host_saw, *task);
}

void Scheduler::sleep_until_done(Task& task) {
  task.is_awaited = true;
  while (!task.done) wait_on(awaited_, mutex_);
}

void Scheduler::wait_for_progress() { wait_on(progress_, mutex_); }

bool Scheduler::wait_until(std::chrono::steady_clock::time_point deadline,
                           const std::function<bool()>& done) {
  std::unique_lock lock{mutex_, std::adopt_lock};
  const bool is_done = progress_.wait_until(lock, deadline, done);
  lock.release();
  return is_done;
}

void Scheduler::stay_if_halted() {
  if (is_halted_) progress_.notify_all();
  while (is_halted_) wait_for_progress();
}

void Scheduler::start_worker() {
  if (worker_count == most_workers) return;
  try {
    start_thread([this] { serve(); });
    ++worker_count;
    ++idle_workers_;
  } catch (const std::system_error& error) {
    tell_user(std::string{"cannot start a thread, so queued work must wait: "} + error.what());
  }
}

void Scheduler::serve() {
  const std::lock_guard lock{mutex_};
  this_thread().is_worker = true;
  for (;;) {
    while (ready_.empty()) wait_on(work_posted_, mutex_);
    --idle_workers_;
    const TaskPtr task = std::move(ready_.extract(ready_.begin()).mapped());
    run_and_dispatch(*task, true);
  }
}

}  // namespace cujit::sim::machine
