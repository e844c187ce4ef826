#include <algorithm>

#include "sim/machine/graph/capture.hpp"
#include "sim/machine/graph/condition.hpp"
#include "sim/machine/graph/graph.hpp"
#include "sim/machine/graph/graph_queue.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {
namespace {

bool may_be_in_body(const Node& node, const Context& context) {
  if (holds_any<KernelLaunch, Conditional>(node.operation)) return node.context.get() == &context;
  if (const auto* copy = std::get_if<Copy>(&node.operation))
    return !copy->from.pageable && !copy->to.pageable;
  return holds_any<Marker, Fill, ChildGraph>(node.operation);
}

/// Of one graph, apart from its children.
void check_structure(const Graph& graph, CUDA_GRAPH_INSTANTIATE_PARAMS& outcome) {
  require(graph.sorted().size() == graph.nodes.size());
  for (const auto& condition : graph.conditions) {
    if (condition->has_node) continue;
#if CUDA_VERSION >= 12080
    outcome.result_out = CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED;
#endif
    fail(CUDA_ERROR_INVALID_VALUE);
  }
  for (const auto& conditional : graph.nodes) {
    if (!holds_any<Conditional>(conditional->operation)) continue;
    const auto check_nodes = [&](const Graph& inner) {
      for (const auto& node : inner.nodes) {
        if (may_be_in_body(*node, *conditional->context)) continue;
        outcome.result_out = CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED;
        outcome.hErrNode_out = node->handle();
        fail(CUDA_ERROR_INVALID_VALUE);
      }
    };
    for (const auto& body : conditional->children()) body->for_each_graph(check_nodes);
  }
}

void check_contexts(const Graph& graph) {
  for (const auto& node : graph.nodes) {
    if (node->context) node->context->check();
  }
}

}  // namespace

GraphExec::GraphExec(const Graph& graph, std::uint64_t instantiation_flags)
    : flags{instantiation_flags}, graph_{graph.clone()} {}

GraphExec& GraphExec::instantiate(Graph& graph, CUDA_GRAPH_INSTANTIATE_PARAMS& outcome) {
  const std::uint64_t flags = outcome.flags;
  outcome.hErrNode_out = nullptr;
  outcome.result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  Context::current();
  Capture::check_unsafe_call();
  require(flags < 16);
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    fail_unsupported("launching a graph from the device");
  }
  require(!graph.is_body() && (graph.instance.expired() || !graph.is_unique()),
          CUDA_ERROR_NOT_SUPPORTED);
  graph.for_each_graph([&](const Graph& each) { check_structure(each, outcome); });
  outcome.result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  GraphExec& exec = create(graph, flags);
  graph.instance = exec.share();
  return exec;
}

void GraphExec::claim_memory() {
  const bool auto_free = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  for (const auto& node : graph_->nodes) {
    const auto* alloc = std::get_if<GraphAlloc>(&node->operation);
    require(alloc == nullptr || auto_free || !alloc->memory->is_claimed());
  }
  std::vector<GraphMemory*> claimed;
  try {
    for (const Node* node : graph_->sorted()) {
      if (const auto* alloc = std::get_if<GraphAlloc>(&node->operation)) {
        alloc->memory->claim();
        claimed.push_back(alloc->memory.get());
      } else if (const auto* free = std::get_if<GraphFree>(&node->operation)) {
        require(free->memory->is_claimed());
        free->memory->unclaim();
      }
    }
  } catch (const Failure&) {
    for (GraphMemory* memory : claimed) memory->unclaim();
    throw;
  }
}

void GraphExec::launch(Stream& stream) {
  stream.check_usable();
  if (stream.capture) stream.capture->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  graph_->for_each_graph(check_contexts);
  if (graph_->has_memory_nodes()) claim_memory();
  // A graph never overlaps its own previous launch, whatever the stream.
  std::vector<TaskPtr> after = stream.take_predecessors();
  if (last_launch_) after.push_back(last_launch_);
  last_launch_ = queue_graph(graph_, stream, std::move(after));
  stream.advance(last_launch_, graph_->nodes.size());
}

}  // namespace cujit::sim::machine
