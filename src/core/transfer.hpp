#pragma once

#include <optional>

#include <cujit/stream.hpp>

#include "core/handle.hpp"
#include "core/stream_state.hpp"

namespace cujit::detail {

/// Whether an address is host memory that the driver does not know, so has to stage.
bool is_pageable(const void* data, SourceLocation at);

/// A copy to ordinary host memory blocks however short it is, since callers count on that.
void finish_empty_copy(const Stream* stream, const Bytes& to, SourceLocation at);

/// Where a copy or fill is queued, and what must happen before and after it. With no stream it
/// blocks: it waits for the memory's users, and runs on the default stream.
class Transfer {
 public:
  Transfer(const Stream* stream, const Bytes& from, const Bytes& to, SourceLocation at);

  const Context& context() const noexcept { return context_; }
  CUstream stream() const noexcept { return stream_; }

  /// Whether either side is device memory of another context than the stream's. Such a copy between
  /// devices has to name its contexts: a pool without peer access allows no other kind.
  bool needs_peer_copy() const noexcept { return needs_peer_copy_; }

  /// Waits if the caller is owed that.
  void finish() const;

 private:
  std::optional<Context> found_;  // Only for a blocking transfer.
  const Context& context_;
  Timeline* timeline_;  // Null for a blocking copy.
  CUstream stream_;
  StreamScope scope_;
  RelaxedCapture relaxed_;
  SourceLocation at_;
  bool needs_peer_copy_ = false;
  bool must_wait_;
};

}  // namespace cujit::detail
