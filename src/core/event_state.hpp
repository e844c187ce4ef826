#pragma once

#include <memory>
#include <mutex>

#include <cujit/event.hpp>

#include "core/handle.hpp"
#include "core/resource.hpp"

namespace cujit::detail {

/// An event. A one-shot event gives up the driver's once it has passed, and remembers the outcome.
class EventState final : public Resource {
 public:
  enum class Kind { reusable, one_shot, captured };

  /// The driver's event, kept for as long as this is held. Null once released.
  using Native = std::shared_ptr<CUevent_st>;

  /// Creates an event that cannot time.
  EventState(const Context& context, Kind kind, SourceLocation at);
  EventState(const Context& context, EventFlags flags, Handle<CUevent> event);
  ~EventState() override;

  static Handle<CUevent> create(const Context& context, EventFlags flags, SourceLocation at);

  /// How many one-shot events have not been released.
  static std::size_t pending() noexcept;

  Kind kind() const noexcept { return kind_; }
  EventFlags flags() const noexcept { return flags_; }
  const Context& context() const noexcept { return context_; }
  Native native();

  bool ready(SourceLocation at);
  void synchronize(SourceLocation at);

  /// Makes later work on a stream of the current context wait for this. Throws if it has failed.
  void precede(CUstream stream, SourceLocation at);

  /// Failed work counts as passed, and `ready` goes on throwing its error.
  bool release_if_passed();

 private:
  /// Throws if the event stands for a point in a graph, or for work that has failed.
  Native native_to_ask(const char* call, SourceLocation at);
  Native native_unless_failed(const char* call, SourceLocation at);

  const Context context_;
  const EventFlags flags_;
  Kind kind_ = Kind::reusable;

  std::mutex mutex_;
  Native native_;
  CUresult outcome_ = CUDA_SUCCESS;
};

}  // namespace cujit::detail
