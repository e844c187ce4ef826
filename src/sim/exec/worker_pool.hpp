#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cujit::sim {

/// The threads that help launches along. Any number of launches may share one pool at once.
class WorkerPool {
 public:
  /// A launch uses up to `threads` threads: its caller and `threads - 1` of the pool's, which
  /// start when first needed.
  explicit WorkerPool(unsigned threads) : threads_{threads == 0 ? 1 : threads} {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Calls `work` here, and on up to `helpers` pool threads that are free before that call
  /// returns. Returns once all calls have. `work` must not throw.
  void run(unsigned helpers, const std::function<void()>& work);

 private:
  struct Job {
    const std::function<void()>* work = nullptr;
    unsigned wanted = 0;
    unsigned running = 0;
  };

  void serve();

  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable job_posted_;
  std::condition_variable helper_left_;
  std::deque<Job*> jobs_;
  std::vector<std::thread> helpers_;
  bool stopping_ = false;
};

}  // namespace cujit::sim
