#include <algorithm>
#include <unordered_map>

#include "sim/machine/capture.hpp"
#include "sim/machine/graph.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/module.hpp"
#include "sim/machine/pool.hpp"
#include "sim/machine/stream.hpp"

namespace cujit::sim::machine {
namespace {

void require_acyclic(const Graph& graph) {
  require(graph.sorted().size() == graph.nodes.size());
  for (const auto& node : graph.nodes) {
    if (const auto* child = std::get_if<ChildGraph>(&node->operation)) {
      require_acyclic(*child->graph);
    }
  }
}

/// Queues each node behind `start`, and returns a task that follows them all.
TaskPtr queue_graph(const std::shared_ptr<Graph>& graph, Stream& stream,
                    const std::vector<TaskPtr>& start) {
  Scheduler& scheduler = Machine::get().scheduler;
  std::unordered_map<const Node*, TaskPtr> tasks;
  std::vector<TaskPtr> all = start;
  for (const Node* node : graph->sorted()) {
    std::vector<TaskPtr> after = node->dependencies.empty() ? start : std::vector<TaskPtr>{};
    for (const Node* before : node->dependencies) after.push_back(tasks[before]);
    const Operation& operation = node->operation;
    if (const auto* wait = std::get_if<EventWait>(&operation); wait && wait->event->task) {
      after.push_back(wait->event->task);
    }
    const auto* child = std::get_if<ChildGraph>(&operation);
    const auto& context = node->context ? node->context : stream.context;
    all.push_back(child != nullptr
                      ? queue_graph(child->graph, stream, after)
                      : scheduler.submit({node->enabled ? operation : Marker{}, context}, after));
    tasks[node] = all.back();
    if (const auto* record = std::get_if<EventRecord>(&operation)) record->event->set(all.back());
  }
  // The graph holds the program's user objects, which must outlive the launch.
  return scheduler.submit({Marker{}, stream.context, stream.share(), graph}, all);
}

bool is_linear(const CUDA_MEMCPY3D& shape) { return shape.Height == 1 && shape.Depth == 1; }

CUgraphExecUpdateResultInfo compare(const Graph& old_graph, const Graph& new_graph);

CUgraphExecUpdateResult compare(const Operation& before, const Operation& after) {
  if (before.index() != after.index()) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (const auto* a = std::get_if<KernelLaunch>(&before)) {
    const auto& b = std::get<KernelLaunch>(after);
    if (a->module->context != b.module->context) {
      return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    }
    if (a->cooperative != b.cooperative) return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  } else if (const auto* copy = std::get_if<Copy>(&before)) {
    const auto& b = std::get<Copy>(after);
    if (copy->from.host != b.from.host || copy->to.host != b.to.host ||
        is_linear(copy->shape) != is_linear(b.shape)) {
      return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    }
  } else if (const auto* child = std::get_if<ChildGraph>(&before)) {
    return compare(*child->graph, *std::get<ChildGraph>(after).graph).result;
  }
  return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

/// Nodes pair up in the order in which they were made.
CUgraphExecUpdateResultInfo compare(const Graph& old_graph, const Graph& new_graph) {
  if (old_graph.nodes.size() != new_graph.nodes.size()) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
  }
  std::unordered_map<const Node*, Node*> partner;
  for (std::size_t i = 0; i < old_graph.nodes.size(); ++i) {
    partner[old_graph.nodes[i].get()] = new_graph.nodes[i].get();
  }
  for (const auto& node : old_graph.nodes) {
    Node& other = *partner[node.get()];
    const bool same_edges = std::ranges::equal(node->dependencies, other.dependencies, {},
                                               [&](const Node* before) { return partner[before]; });
    const auto result = same_edges ? compare(node->operation, other.operation)
                                   : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    if (result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return {result, other.handle(), nullptr};
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS, nullptr, nullptr};
}

/// Nodes go on answering to the graph that was instantiated, and stay disabled.
void inherit_identity(Graph& successor, const Graph& predecessor) {
  for (std::size_t i = 0; i < successor.nodes.size(); ++i) {
    Node& node = *successor.nodes[i];
    Node& old_node = *predecessor.nodes[i];
    node.original_id = old_node.original_id;
    node.enabled = old_node.enabled;
    if (const auto* child = std::get_if<ChildGraph>(&node.operation)) {
      inherit_identity(*child->graph, *old_node.as<ChildGraph>().graph);
    }
  }
}

}  // namespace

GraphExec::GraphExec(const Graph& graph, std::uint64_t instantiation_flags)
    : flags{instantiation_flags}, graph_{graph.clone()} {}

GraphExec& GraphExec::instantiate(Graph& graph, std::uint64_t flags) {
  Context::current();
  Capture::check_unsafe_call();
  require(flags < 16);
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    fail_unsupported("launching a graph from the device");
  }
  require_acyclic(graph);
  require(graph.instance.expired() || !graph.has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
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
  for (const auto& node : graph_->nodes) {
    if (node->context) node->context->check();
  }
  if (graph_->has_memory_nodes()) claim_memory();
  // A graph never overlaps its own previous launch, whatever the stream.
  std::vector<TaskPtr> after = stream.take_predecessors();
  if (last_launch_) after.push_back(last_launch_);
  last_launch_ = queue_graph(graph_, stream, after);
  stream.advance(last_launch_, graph_->nodes.size());
}

CUgraphExecUpdateResultInfo GraphExec::update(const Graph& graph) {
  const CUgraphExecUpdateResultInfo info = compare(*graph_, graph);
  if (info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS) {
    auto successor = graph.clone();
    inherit_identity(*successor, *graph_);
    graph_ = std::move(successor);
  }
  return info;
}

Node& GraphExec::copy_of(const Node& original) { return deref(graph_->find_copy_of(original)); }

void GraphExec::replace(const Node& original, Operation replacement) {
  Node& node = copy_of(original);
  const auto result = compare(node.operation, replacement);
  require(result == CU_GRAPH_EXEC_UPDATE_SUCCESS ||
          result == CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
  if (const auto* child = std::get_if<ChildGraph>(&replacement)) {
    inherit_identity(*child->graph, *node.as<ChildGraph>().graph);
  }
  node.replace(std::move(replacement));
}

}  // namespace cujit::sim::machine
