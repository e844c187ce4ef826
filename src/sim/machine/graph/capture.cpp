#include "sim/machine/graph/capture.hpp"

#include <algorithm>

#include "sim/machine/graph/graph.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {
namespace {

std::vector<std::shared_ptr<Capture>>& open_captures() {
  static auto& captures = *new std::vector<std::shared_ptr<Capture>>;
  return captures;
}

std::uint64_t last_capture_id = 0;

}  // namespace

void Capture::begin(Stream& origin, CUstreamCaptureMode mode, Graph* target,
                    std::span<const CUgraphNode> frontier) {
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(origin.kind != Stream::Kind::legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!origin.capture, CUDA_ERROR_ILLEGAL_STATE);
  if (target != nullptr) {
    require(!target->is_capturing, CUDA_ERROR_ILLEGAL_STATE);
    target->nodes_of(frontier);
  }
  const auto capture = std::make_shared<Capture>();
  capture->id_ = ++last_capture_id;
  capture->graph_ = target != nullptr ? target->share() : std::make_shared<Graph>();
  capture->graph_->is_capturing = true;
  capture->origin_ = &origin;
  capture->mode_ = mode;
  capture->thread_ = this_thread().id;
  capture->join(origin, frontier);
  open_captures().push_back(capture);
}

Graph& Capture::end(Stream& stream) {
  const auto capture = stream.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (capture->origin_ != &stream) capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const bool right_thread =
      capture->mode_ == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread_ == this_thread().id;
  const bool joined = capture->is_joined();
  const auto graph = capture->graph_;
  capture->close();
  require(right_thread, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  capture->check_valid();
  require(joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  if (!graph->is_child) graph->publish();
  return *graph;
}

CUstreamCaptureStatus Capture::status_of(Stream& stream) {
  if (stream.kind == Stream::Kind::legacy) {
    for (const auto& capture : open_captures()) {
      require(!capture->has_blocking_stream_in(*stream.context),
              CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
  }
  if (!stream.capture) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream.capture->valid_ ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                : CU_STREAM_CAPTURE_STATUS_INVALIDATED;
}

template <class Predicate>
void Capture::invalidate_if(CUresult code, const Predicate& conflicts) {
  bool found = false;
  for (const auto& capture : open_captures()) {
    if (!conflicts(*capture)) continue;
    capture->valid_ = false;
    found = true;
  }
  require(!found, code);
}

void Capture::check_unsafe_call() {
  const ThreadState& thread = this_thread();
  if (thread.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  invalidate_if(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&](const Capture& capture) {
    if (capture.thread_ == thread.id) return capture.mode_ != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode_ == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  });
}

void Capture::check_legacy_use(const Context& context) {
  invalidate_if(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                [&](const Capture& capture) { return capture.has_blocking_stream_in(context); });
}

void Capture::check_context_wait(const Context& context) {
  invalidate_if(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&](const Capture& capture) {
    return std::ranges::any_of(
        capture.streams_, [&](const auto& stream) { return stream->context.get() == &context; });
  });
}

void Capture::abandon_all_in(const Context& context) {
  for (const auto& capture : std::vector{open_captures()}) {
    if (capture->origin_->context.get() == &context) capture->close();
  }
}

void Capture::add(Stream& stream, Operation operation) {
  const auto* kernel = std::get_if<KernelLaunch>(&operation);
  if (kernel != nullptr && kernel->priority == 0) {
    std::get<KernelLaunch>(operation).priority = stream.priority;
  }
  if (std::holds_alternative<StreamCallback>(operation)) {
    invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  stream.capture_frontier = {
      graph_->add(std::move(operation), stream.context, stream.capture_frontier).handle()};
}

void Capture::join(Stream& stream, std::span<const CUgraphNode> frontier) {
  require(is_open());
  check_valid();
  if (stream.kind == Stream::Kind::legacy) invalidate(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!stream.capture) {
    stream.capture = shared_from_this();
    streams_.push_back(stream.share());
  } else if (stream.capture.get() != this) {
    stream.capture->valid_ = false;
    invalidate(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  for (CUgraphNode node : frontier) {
    if (std::ranges::count(stream.capture_frontier, node) == 0) {
      stream.capture_frontier.push_back(node);
    }
  }
}

void Capture::on_stream_destroyed(Stream& stream) {
  if (&stream == origin_) close();
}

void Capture::check_valid() const { require(valid_, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED); }

void Capture::invalidate(CUresult code) {
  valid_ = false;
  fail(code);
}

bool Capture::has_blocking_stream_in(const Context& context) const {
  return std::ranges::any_of(streams_, [&](const auto& stream) {
    return stream->kind == Stream::Kind::blocking && stream->context.get() == &context;
  });
}

bool Capture::is_joined() const {
  if (streams_.size() == 1) return true;
  for (const auto& node : graph_->nodes) node->mark = 0;
  std::vector<const Node*> open;
  open.reserve(origin_->capture_frontier.size());
  for (CUgraphNode handle : origin_->capture_frontier) open.push_back(Node::find(handle));
  while (!open.empty()) {
    const Node* node = open.back();
    open.pop_back();
    if (node == nullptr || node->mark++ != 0) continue;
    open.insert(open.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(streams_, [&](const auto& stream) {
    return std::ranges::all_of(stream->capture_frontier, [&](CUgraphNode handle) {
      const Node* node = Node::find(handle);
      return node != nullptr && node->mark != 0;
    });
  });
}

void Capture::close() {
  const auto self = shared_from_this();
  for (const auto& stream : std::exchange(streams_, {})) {
    stream->capture = nullptr;
    stream->capture_frontier.clear();
  }
  origin_ = nullptr;
  std::exchange(graph_, nullptr)->is_capturing = false;
  std::erase(open_captures(), self);
}

}  // namespace cujit::sim::machine
