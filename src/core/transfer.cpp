#include "core/transfer.hpp"

#include "core/allocation.hpp"
#include "core/release_queue.hpp"
#include "core/stream_state.hpp"

namespace cujit::detail {
namespace {

bool is_on_device(const Bytes& side) {
  return side.record != nullptr && side.record->is_on_device();
}

/// For a blocking transfer: the context of the side that lies on a device, if either does.
Context home_of(const Bytes& from, const Bytes& to, SourceLocation at) {
  if (is_on_device(to)) return to.record->context();
  if (is_on_device(from)) return from.record->context();
  const Bytes& side = to.is_ordinary ? from : to;
  return side.record != nullptr ? side.record->context() : known_pointer(side.data, at).home(at);
}

bool driver_knows(const void* data, SourceLocation at) {
  CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  CUJIT_CALL(at, cuPointerGetAttributes, 1, &asked, &answer, address_of(data));
  return type != 0;
}

}  // namespace

Transfer::Transfer(const Stream* stream, const Bytes& from, const Bytes& to, SourceLocation at)
    : context_{stream != nullptr ? stream->context() : home_of(from, to, at)},
      scope_{context_.state(), at},
      stream_{stream != nullptr ? stream->native() : CU_STREAM_LEGACY},
      at_{at},
      must_wait_{stream == nullptr || to.is_ordinary} {
  if (must_wait_ || from.is_ordinary) refuse_blocking_in_capture(stream_, at);

  if (from.is_ordinary || to.is_ordinary) {
    is_pageable_ = !driver_knows(from.is_ordinary ? from.data : to.data, at);
    // The driver has read pageable memory by the time it returns, but reads pinned memory later,
    // and a std::span may point to either.
    must_wait_ |= !is_pageable_;
  }
  needs_peer_copy_ = is_on_device(from) && is_on_device(to) &&
                     (from.record->context() != context_ || to.record->context() != context_);

  if (stream != nullptr) {
    Uses uses{stream->state().timeline(), at};
    uses.add(from.record);
    uses.add(to.record);
    return;
  }
  for (Allocation* record : {from.record, to.record}) {
    if (record == nullptr) continue;
    record->wait_for_users(at);
    record->prepare_for(nullptr, at);
  }
}

void Transfer::finish() const {
  if (!must_wait_) return;
  CUJIT_CALL(at_, cuStreamSynchronize, stream_);
  collect();
}

}  // namespace cujit::detail
