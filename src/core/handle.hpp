#pragma once

#include <optional>
#include <utility>

#include <cujit/context.hpp>

#include "loader/driver.hpp"

namespace cujit::detail {

/// Keeps the calls in its scope from spoiling a capture on an unrelated stream, as the driver's
/// default mode would have them do.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(SourceLocation at) {
    CUJIT_CALL(at, cuThreadExchangeStreamCaptureMode, &mode_);
  }
  ~RelaxedCapture() {
    quietly([this] { CUJIT_CALL(nowhere, cuThreadExchangeStreamCaptureMode, &mode_); });
  }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// What most driver calls need: the context current, and no harm done to anyone's capture.
class CallScope {
 public:
  CallScope(const ContextState& context, SourceLocation at);

 private:
  ContextScope current_;
  RelaxedCapture relaxed_;
};

/// Counts handles, so that a context is not reset under them.
void count_handle(ContextState& context, int change) noexcept;

/// The one owner of driver handles. It releases from any thread, and never throws.
/// Its context must outlive it; the handle of a context itself has none.
template <class T>
class Handle {
 public:
  /// Null for a handle that is only borrowed.
  using Release = void (*)(T);

  Handle() = default;
  Handle(ContextState* context, T value, Release release) noexcept
      : context_{context}, value_{value}, release_{release} {
    if (context_ != nullptr) count_handle(*context_, +1);
  }

  Handle(Handle&& other) noexcept { swap(other); }
  Handle& operator=(Handle other) noexcept {
    swap(other);
    return *this;
  }

  ~Handle() {
    if (release_ != nullptr) {
      // Most handles can be released even if their context could not be made current.
      std::optional<CallScope> scope;
      if (context_ != nullptr) quietly([&] { scope.emplace(*context_, nowhere); });
      quietly([this] { release_(value_); });
    }
    if (context_ != nullptr) count_handle(*context_, -1);
  }

  T get() const noexcept { return value_; }
  ContextState* context() const noexcept { return context_; }
  bool is_borrowed() const noexcept { return release_ == nullptr; }

 private:
  void swap(Handle& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(value_, other.value_);
    std::swap(release_, other.release_);
  }

  ContextState* context_ = nullptr;
  T value_{};
  Release release_ = nullptr;
};

}  // namespace cujit::detail

/// A Handle's release function that makes one driver call.
#define CUJIT_RELEASE(name)                                                                  \
  [](auto value) {                                                                           \
    ::cujit::detail::check(::cujit::detail::driver(::cujit::detail::nowhere).name##_(value), \
                           #name, ::cujit::detail::nowhere);                                 \
  }
