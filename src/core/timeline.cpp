#include "core/timeline.hpp"

#include <algorithm>
#include <iterator>

#include <cujit/error.hpp>

#include "core/capture.hpp"
#include "core/event_state.hpp"
#include "core/release_queue.hpp"

namespace cujit::detail {
namespace {

void move_all(Timeline::Held& from, Timeline::Held& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from.clear();
}

}  // namespace

void Timeline::hold(std::shared_ptr<const void> object) {
  {
    const std::lock_guard lock{mutex_};
    waiting_.push_back(std::move(object));
    holding_ = true;
  }
  watch(shared_from_this());
}

std::shared_ptr<EventState> Timeline::push_event(SourceLocation at) {
  auto event = std::make_shared<EventState>(context_, EventState::Kind::one_shot, at);
  CUJIT_CALL(at, cuEventRecord, event->native().get(), stream_);
  fenced_.push_back({event, std::exchange(waiting_, {})});
  holding_ = true;
  return event;
}

std::shared_ptr<EventState> Timeline::record(SourceLocation at) {
  std::unique_lock lock{mutex_};
  auto event = push_event(at);
  lock.unlock();
  watch(shared_from_this());
  return event;
}

/// Puts what is waiting behind an event, or straight into `passed` if no work is before it.
void Timeline::fence(Held& passed) {
  if (waiting_.empty() || state_ == State::closed_unfenced) return;
  if (state_ == State::closed) {
    return move_all(waiting_, fenced_.empty() ? passed : fenced_.back().held);
  }

  const bool succeeded = quietly([&] {
    const CallScope scope{context_.state(), nowhere};
    if (is_capturing(nowhere)) return;
    const CUresult result = driver(nowhere).cuStreamQuery_(stream_);
    if (result == CUDA_ERROR_NOT_READY) return void(push_event(nowhere));
    check(result, "cuStreamQuery", nowhere);
    move_all(waiting_, passed);
  });
  if (succeeded) return;

  // With no event to be had, waiting is the only safe way. If that fails too, nothing is running.
  quietly([&] {
    const CallScope scope{context_.state(), nowhere};
    driver(nowhere).cuStreamSynchronize_(stream_);
  });
  move_all(waiting_, passed);
}

Timeline::Held Timeline::take_passed() noexcept {
  Held passed;
  const std::lock_guard lock{mutex_};
  quietly([&] {
    while (!fenced_.empty() && fenced_.front().event->release_if_passed()) {
      move_all(fenced_.front().held, passed);
      fenced_.pop_front();
    }
    fence(passed);
    if (closing_ != nullptr && waiting_.empty()) {
      state_ = State::closed;
      passed.push_back(std::move(closing_));
    }
  });
  holding_ = !waiting_.empty() || !fenced_.empty();
  return passed;
}

std::shared_ptr<EventState> Timeline::end_of_work(SourceLocation at) {
  std::unique_lock lock{mutex_};
  if (state_ == State::closed) return fenced_.empty() ? nullptr : fenced_.back().event;
  if (state_ == State::closed_unfenced) {
    lock.unlock();
    context_.synchronize(at);
    return nullptr;
  }

  const CallScope scope{context_.state(), at};
  if (is_capturing(at)) throw_blocked_by_capture(at);
  if (const CUresult result = driver(at).cuStreamQuery_(stream_); result != CUDA_ERROR_NOT_READY) {
    check(result, "cuStreamQuery", at);
    return nullptr;
  }
  auto event = push_event(at);
  lock.unlock();
  watch(shared_from_this());
  return event;
}

void Timeline::wait(SourceLocation at) {
  // On an event rather than the stream, which another thread may destroy meanwhile.
  if (const auto end = end_of_work(at)) end->synchronize(at);
}

void Timeline::synchronize(SourceLocation at) {
  const std::uint64_t queued = frees_queued_;
  CUJIT_CALL(at, cuStreamSynchronize, stream_);
  frees_passed_ = queued;
}

void Timeline::begin_capture(SourceLocation at) {
  collect();
  const std::lock_guard lock{mutex_};
  const auto scope = context_.push(at);
  if (is_capturing(at)) throw ArgumentError{"the stream is already being captured", at};
  CUJIT_CALL(at, cuStreamBeginCapture, stream_, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  suspect_capture();
}

void Timeline::follow(EventState& event, SourceLocation at) {
  const std::lock_guard lock{mutex_};
  event.precede(stream_, at);
  suspect_capture();
}

bool Timeline::is_being_captured(SourceLocation at) {
  const std::lock_guard lock{mutex_};
  const CallScope scope{context_.state(), at};
  return state_ == State::open && is_capturing(at);
}

bool Timeline::is_idle() {
  CUresult result = CUDA_SUCCESS;
  quietly([&] {
    if_open(nowhere, [&] { result = driver(nowhere).cuStreamQuery_(stream_); });
    if (result != CUDA_ERROR_NOT_READY) check(result, "cuStreamQuery", nowhere);
  });
  return result != CUDA_ERROR_NOT_READY && !holding_;
}

void Timeline::close(Handle<CUstream> stream) noexcept {
  Held passed;
  {
    const std::lock_guard lock{mutex_};
    quietly([&] {
      // Stands for the marks of everything that is still alive. With none, no fence is needed.
      const auto is_marked = [](const auto& id) { return id != 0; };
      if (std::ranges::any_of(seen_, is_marked)) waiting_.emplace_back();
      fence(passed);
      if (!waiting_.empty() && (!stream.is_borrowed() || stream_ == CU_STREAM_LEGACY)) {
        closing_ = std::make_shared<Handle<CUstream>>(std::move(stream));
      }
    });
    if (closing_ == nullptr) state_ = waiting_.empty() ? State::closed : State::closed_unfenced;
    holding_ = !waiting_.empty() || !fenced_.empty();
  }
  if (holding_) quietly([&] { watch(shared_from_this()); });
}

bool Timeline::is_unfenced() {
  const std::lock_guard lock{mutex_};
  return state_ == State::closed_unfenced;
}

void Timeline::settle() {
  const std::lock_guard lock{mutex_};
  state_ = State::closed;
}

}  // namespace cujit::detail
