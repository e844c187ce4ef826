#pragma once

#include <memory>
#include <optional>

#include <cujit/stream.hpp>

#include "core/capture.hpp"
#include "core/context_state.hpp"
#include "core/handle.hpp"
#include "core/resource.hpp"
#include "core/timeline.hpp"

namespace cujit::detail {

/// What the copies of a Stream share. When it goes, its timeline is fenced and lives on.
class StreamState final : public Resource {
 public:
  StreamState(const Context& context, Handle<CUstream> stream);
  ~StreamState() override;

  Timeline& timeline() const noexcept { return *timeline_; }

 private:
  std::shared_ptr<Timeline> timeline_;
  Handle<CUstream> handle_;
};

/// Lets a launch through with the fewest driver calls: a created stream needs no current context,
/// so only another context, or the default stream, calls for a switch.
class StreamScope {
 public:
  StreamScope(const Timeline& timeline, SourceLocation at) {
    CUcontext current = CUJIT_GET(at, cuCtxGetCurrent);
    CUcontext wanted = timeline.context().state().native();
    if (current != wanted && (current != nullptr || timeline.stream() == CU_STREAM_LEGACY)) {
      scope_.emplace(wanted, at);
    }
  }

 private:
  std::optional<ContextScope> scope_;
};

/// Notes what one piece of work needs before it is queued: as marks of the stream or, during a
/// capture, in the graph's set.
class Uses {
 public:
  Uses(Timeline& timeline, SourceLocation at) : timeline_{timeline}, at_{at} {
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUJIT_CALL(at, cuStreamIsCapturing, timeline.stream(), &status);
    if (status != CU_STREAM_CAPTURE_STATUS_NONE) {
      capture_ = CaptureSet::of(timeline.context(), timeline.stream(), at);
    }
  }

  bool is_capturing() const noexcept { return capture_ != nullptr; }

  /// Does nothing for null.
  void add(Resource* resource) {
    if (resource == nullptr) return;
    if (capture_ != nullptr) return capture_->add(*resource, at_);
    if (!timeline_.has_seen(resource->id())) resource->mark(timeline_, at_);
  }

 private:
  Timeline& timeline_;
  SourceLocation at_;
  std::shared_ptr<CaptureSet> capture_;
};

}  // namespace cujit::detail
