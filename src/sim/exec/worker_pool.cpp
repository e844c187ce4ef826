#include "sim/exec/worker_pool.hpp"

#include <algorithm>
#include <system_error>

namespace cujit::sim {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  job_posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void WorkerPool::run(unsigned helpers, const std::function<void()>& work) {
  Job job{&work, std::min(helpers, threads_ - 1), 0};
  if (job.wanted == 0) return work();

  std::unique_lock lock{mutex_};
  try {
    while (helpers_.size() < job.wanted) helpers_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  jobs_.push_back(&job);
  lock.unlock();
  job_posted_.notify_all();

  work();

  lock.lock();
  std::erase(jobs_, &job);
  helper_left_.wait(lock, [&] { return job.running == 0; });
}

void WorkerPool::serve() {
  std::unique_lock lock{mutex_};
  for (;;) {
    job_posted_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    Job& job = *jobs_.front();
    if (--job.wanted == 0) jobs_.pop_front();
    ++job.running;
    lock.unlock();
    (*job.work)();
    lock.lock();
    if (--job.running == 0) helper_left_.notify_all();
  }
}

}  // namespace cujit::sim
