#include "core/transfer.hpp"

#include "core/allocation.hpp"
#include "core/release_queue.hpp"
#include "core/stream_state.hpp"

namespace cujit::detail {
namespace {

/// For a blocking transfer: the context of the side that lies on a device, if either does.
Context home_of(const Bytes& from, const Bytes& to, SourceLocation at) {
  if (is_on_device(to)) return to.record->context();
  if (is_on_device(from)) return from.record->context();
  const Bytes& side = to.is_ordinary ? from : to;
  return side.record != nullptr ? side.record->context() : known_pointer(side.data, at).home(at);
}

}  // namespace

bool is_pageable(const void* data, SourceLocation at) {
  CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  CUJIT_CALL(at, cuPointerGetAttributes, 1, &asked, &answer, address_of(data));
  return type == 0;
}

void finish_empty_copy(const Stream* stream, const Bytes& to, SourceLocation at) {
  if (stream != nullptr && to.is_ordinary) stream->synchronize(at);
}

Transfer::Transfer(const Stream* stream, const Bytes& from, const Bytes& to, SourceLocation at)
    : context_{stream != nullptr ? stream->state().timeline().context()
                                 : found_.emplace(home_of(from, to, at))},
      timeline_{stream != nullptr ? &stream->state().timeline() : nullptr},
      stream_{stream != nullptr ? handle_of(*stream) : CU_STREAM_LEGACY},
      scope_{context_.state(), stream_, at},
      relaxed_{at},
      at_{at},
      // The driver has read pageable memory by the time it returns, but reads pinned memory later,
      // and a std::span may point to either.
      must_wait_{stream == nullptr || to.is_ordinary ||
                 (from.is_ordinary && !is_pageable(from.data, at))} {
  const bool blocks = must_wait_ || from.is_ordinary;
  if (blocks) refuse_blocking_in_capture(at);
  needs_peer_copy_ = is_on_device(from) && is_on_device(to) &&
                     (from.record->context() != context_ || to.record->context() != context_);

  if (stream != nullptr) {
    Uses uses{*timeline_, at};
    if (blocks && uses.is_capturing()) throw_blocked_by_capture(at);
    uses.add(from.record);
    uses.add(to.record);
    return;
  }
  if (Timeline::is_capturing(driver(at), stream_, at)) throw_blocked_by_capture(at);
  for (Allocation* record : {from.record, to.record}) {
    if (record == nullptr) continue;
    record->wait_for_accessors(at);
    record->prepare_for(nullptr, at);
  }
}

void Transfer::finish() const {
  if (!must_wait_) return;
  if (timeline_ != nullptr) {
    timeline_->synchronize(at_);
  } else {
    CUJIT_CALL(at_, cuStreamSynchronize, stream_);
  }
  collect();
}

}  // namespace cujit::detail
