#include "sim/machine/work/stream.hpp"

#include <algorithm>
#include <thread>

#include "sim/machine/graph/capture.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/shared_event.hpp"

namespace cujit::sim::machine {
namespace {

/// As on a real device, a full queue blocks the caller, so nothing grows without bound.
constexpr std::size_t longest_backlog = 4096;
/// At multiples of this, the caller pauses while the stream catches up: a short queue stays in the
/// cache. A stream that stands still holds nobody up until it is full.
constexpr std::size_t pause_every = 1024;
/// Pageable sources up to this size are copied aside. For larger ones, the caller waits.
constexpr std::uint64_t largest_staged_copy = 64 << 10;

}  // namespace

Stream::Stream(Context& owner, Kind stream_kind, int wanted_priority)
    : context{owner.share()},
      kind{stream_kind},
      priority{std::clamp(wanted_priority, greatest_priority, 0)},
      multiprocessors{
          static_cast<unsigned>(owner.device.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))} {
}

Stream& Stream::resolve(CUstream handle) {
  if (handle == nullptr) {
    handle = this_thread().per_thread_default ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
  if (handle == CU_STREAM_LEGACY) return Context::current().legacy_stream();
  if (handle == CU_STREAM_PER_THREAD) return Context::current().per_thread_stream();
  Stream& stream = get(handle);
  stream.context->check();
  return stream;
}

void Stream::check_usable() {
  if (capture) capture->check_valid();
  if (kind == Kind::legacy) Capture::check_legacy_use(*context);
}

std::vector<TaskPtr> Stream::take_predecessors() {
  std::vector<TaskPtr> after;
  if (tail_) after.push_back(tail_);
  if (kind == Kind::legacy) {
    for (auto& [stream, task] : std::exchange(context->blocking_tails, {})) after.push_back(task);
  } else if (kind == Kind::blocking) {
    if (const TaskPtr& legacy_tail = context->legacy_stream().tail_) after.push_back(legacy_tail);
  }
  return after;
}

void Stream::set_tail(TaskPtr task) {
  tail_ = std::move(task);
  if (kind == Kind::blocking) context->blocking_tails[id()] = tail_;
}

void Stream::advance(TaskPtr task, std::size_t weight) {
  set_tail(std::move(task));
  const std::size_t limit = std::max<std::size_t>(longest_backlog / (weight / 16 + 1), 16);
  // A host function that waited for room in its own stream would wait for itself.
  if ((backlog < limit && backlog % pause_every != 0) || this_thread().in_callback) return;
  const auto self = share();
  // Polling lets many tasks finish for one thread switch.
  for (std::size_t before = SIZE_MAX;
       backlog >= limit || (backlog > pause_every / 2 && backlog < before);) {
    before = backlog;
    const Unlocked unlocked;
    std::this_thread::sleep_for(std::chrono::microseconds{500});
  }
}

TaskPtr Stream::enqueue(Operation operation, const TaskPtr& also_after) {
  std::vector<TaskPtr> after = take_predecessors();
  if (also_after) after.push_back(also_after);
  TaskPtr task = Machine::get().scheduler.submit({std::move(operation), context, share()}, after);
  advance(task);
  return task;
}

void Stream::submit(Operation operation) {
  check_usable();
  if (capture) {
    capture->add(*this, std::move(operation));
  } else {
    enqueue(std::move(operation));
  }
}

void Stream::run_now(Operation operation) {
  const auto self = share();
  Scheduler& scheduler = Machine::get().scheduler;
  set_tail(scheduler.submit({.operation = std::move(operation),
                             .context = context,
                             .stream = self,
                             .run_by_caller = true},
                            take_predecessors()));
  scheduler.wait(tail_);
  context->check();
}

void Stream::copy(Copy copy, bool blocking) {
  check_usable();
  if (copy.bytes() == 0) return;
  if (capture) {
    if (blocking) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return submit(std::move(copy));
  }
  const bool waits = copy.to.pageable || (copy.from.host && copy.to.host) ||
                     (blocking && (copy.from.host || copy.to.host)) ||
                     (copy.from.pageable && copy.bytes() > largest_staged_copy);
  if (waits) return run_now(std::move(copy));
  if (copy.from.pageable) copy.stage();
  enqueue(std::move(copy));
}

void Stream::fill(const Fill& fill, bool blocking) {
  check_usable();
  if (fill.shape.width == 0 || fill.shape.height == 0) return;
  if (blocking && fill.host && !capture) return run_now(fill);
  submit(fill);
}

void Stream::wait_for(Event& event, bool external) {
  check_usable();
  if (external) {
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    submit(EventWait{event.share()});
  } else if (event.capture) {
    event.capture->join(*this, event.capture_frontier);
  } else if (capture) {
    if (event.task) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  } else if (event.shared) {
    enqueue(event.shared->wait(), event.task);
  } else if (event.task) {
    enqueue(Marker{}, event.task);
  }
}

std::vector<TaskPtr> Stream::tails_for_host() {
  if (capture) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  check_usable();
  Capture::check_unsafe_call();
  std::vector<TaskPtr> tails;
  if (tail_) tails.push_back(tail_);
  if (kind == Kind::legacy) {
    for (const auto& [stream, task] : context->blocking_tails) tails.push_back(task);
  }
  return tails;
}

bool Stream::query() {
  const std::vector<TaskPtr> tails = tails_for_host();
  if (!std::ranges::all_of(tails, &Task::done)) return false;
  for (const TaskPtr& task : tails) notify(&MachineObserver::host_saw, *task);
  return true;
}

void Stream::synchronize() {
  const auto self = share();
  for (const TaskPtr& task : tails_for_host()) Machine::get().scheduler.wait(task);
  Pool::release_spare(context->device);
  context->check();
}

void Stream::destroy() {
  if (capture) std::shared_ptr{capture}->on_stream_destroyed(*this);
  // The legacy stream still has to follow this stream's work, so the entries of destroyed streams
  // are only dropped once they are many and done.
  if (context->blocking_tails.size() > longest_backlog) {
    std::erase_if(context->blocking_tails, [](const auto& entry) { return entry.second->done; });
  }
  retire();
}

}  // namespace cujit::sim::machine
