#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "sim/machine/device.hpp"
#include "sim/machine/object.hpp"
#include "sim/machine/work/scheduler.hpp"

namespace cujit::sim::machine {

class Context : public Handled<Context, CUcontext, CUDA_ERROR_INVALID_CONTEXT> {
 public:
  Context(Device& home, unsigned initial_flags, bool primary);

  /// As `given_or_current`, but a sticky error is no obstacle.
  static Context& even_if_failed(CUcontext handle);
  /// The calling thread's context, checked.
  static Context& current();
  /// The context of `handle`, or the current one if that is null; checked.
  static Context& given_or_current(CUcontext handle);
  static void check_flags(unsigned flags);

  /// Fails if the context is destroyed, or with its sticky error.
  void check() const;
  [[nodiscard]] CUresult error() const { return device.sticky_error; }
  /// Records a kernel's fault. Queued work is dropped, and all later calls fail with `code`.
  void poison(CUresult code);

  /// Waits for all work queued so far, ignoring errors.
  void drain();
  /// Drains every context, even one that another thread is destroying.
  static void drain_all();
  void synchronize();
  /// Waits for its work, then frees all that it owns.
  void destroy();
  [[nodiscard]] bool is_destroyed() const { return destroyed_; }

  Stream& legacy_stream();
  Stream& per_thread_stream();

  void enable_peer_access(const Context& peer);
  void disable_peer_access(const Context& peer);

  [[nodiscard]] std::size_t limit(CUlimit which) const;
  void set_limit(CUlimit which, std::size_t value);

  Device& device;
  const bool is_primary;
  unsigned flags;
  CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  std::set<std::uint64_t> peers;  ///< The contexts whose memory its kernels may access.
  std::map<std::uint64_t, TaskPtr> pending;
  /// The last task of each blocking stream that the legacy stream does not follow yet.
  std::map<std::uint64_t, TaskPtr> blocking_tails;
  /// Texture and surface objects that are destroyed, but that pending work may use; oldest first.
  std::deque<std::shared_ptr<Object>> lingering;
  std::uint64_t heap_used = 0;

 private:
  bool destroyed_ = false;
  std::map<CUlimit, std::size_t> limits_;
  std::map<std::uint64_t, std::shared_ptr<Stream>> default_streams_;  // By thread; 0 is legacy.
};

}  // namespace cujit::sim::machine
