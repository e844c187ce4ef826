#pragma once

#include <cujit/stream.hpp>

#include "core/handle.hpp"

namespace cujit::detail {

/// Where a copy or fill is queued, and what must happen before and after it. With no stream it
/// blocks: it waits for the memory's users, and runs on the default stream.
class Transfer {
 public:
  Transfer(const Stream* stream, const Bytes& from, const Bytes& to, SourceLocation at);

  const Context& context() const noexcept { return context_; }
  CUstream stream() const noexcept { return stream_; }

  /// Whether this side is host memory that the driver does not know, so has to stage.
  bool is_pageable(const Bytes& side) const noexcept { return side.is_ordinary && is_pageable_; }

  /// Whether either side is device memory of another context than the stream's. Such a copy between
  /// devices has to name its contexts: a pool without peer access allows no other kind.
  bool needs_peer_copy() const noexcept { return needs_peer_copy_; }

  /// Waits if the caller is owed that.
  void finish() const;

 private:
  Context context_;
  CallScope scope_;
  CUstream stream_;
  SourceLocation at_;
  bool is_pageable_ = false;
  bool needs_peer_copy_ = false;
  bool must_wait_;
};

}  // namespace cujit::detail
