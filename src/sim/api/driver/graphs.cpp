#include <cstdio>

#include "sim/api/driver/common.hpp"
#include "sim/machine/graph/capture.hpp"
#include "sim/machine/graph/graph.hpp"

namespace cujit::sim::driver {
namespace {

/// The convention of cuGraphGetNodes: a null array asks for the count.
template <class Nodes>
void store_nodes(CUgraphNode* out, size_t* count, const Nodes& nodes) {
  const size_t capacity = out != nullptr ? deref(count) : 0;
  for (size_t i = 0; i < capacity; ++i) out[i] = i < nodes.size() ? nodes[i]->handle() : nullptr;
  if (out == nullptr || nodes.size() < capacity) deref(count) = nodes.size();
}

}  // namespace

void cuGraphCreate(CUgraph* graph, unsigned flags) {
  require(flags == 0);
  store_new(graph, [] { return Graph::create().handle(); });
}

void cuGraphDestroy(CUgraph graph) { Graph::get(graph).destroy(); }

void cuGraphClone(CUgraph* clone, CUgraph original) {
  const auto copy = Graph::get(original).clone_for_program();
  deref(clone) = copy->handle();
  copy->publish();
}

void cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode original, CUgraph clone) {
  deref(node) = deref(Graph::get(clone).find_copy_of(Node::get(original))).handle();
}

void cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned flags) {
  const std::string text = Graph::get(graph).to_dot(flags != 0);
  std::FILE* file = std::fopen(&deref(path), "w");
  if (file == nullptr) fail(CUDA_ERROR_OPERATING_SYSTEM);
  const bool written = std::fputs(text.c_str(), file) >= 0;
  require(std::fclose(file) == 0 && written, CUDA_ERROR_OPERATING_SYSTEM);
}

void cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  deref(type) = Node::get(node).type();
}

void cuGraphDestroyNode(CUgraphNode handle) {
  Node& node = Node::get(handle);
  node.graph.remove(node);
}

void cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  store_nodes(nodes, count, Graph::get(graph).nodes);
}

void cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  auto roots = Graph::get(graph).nodes;
  std::erase_if(roots, [](const auto& node) { return !node->dependencies.empty(); });
  store_nodes(nodes, count, roots);
}

void cuGraphGetEdges_v1(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  require((from == nullptr) == (to == nullptr));
  std::vector<Node*> sources;
  std::vector<Node*> targets;
  for (const auto& node : Graph::get(graph).nodes) {
    sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
    targets.resize(sources.size(), node.get());
  }
  size_t capacity = deref(count);
  store_nodes(from, &capacity, sources);
  store_nodes(to, count, targets);
}

void cuGraphNodeGetDependencies_v1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  store_nodes(nodes, count, Node::get(node).dependencies);
}

void cuGraphNodeGetDependentNodes_v1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  store_nodes(nodes, count, Node::get(node).dependents);
}

void cuGraphAddDependencies_v1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                               size_t count) {
  Graph::get(graph).add_edges(array_of(from, count), array_of(to, count));
}

void cuGraphRemoveDependencies_v1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                  size_t count) {
  Graph::get(graph).remove_edges(array_of(from, count), array_of(to, count));
}

// Every edge is a full dependency, which satisfies any weaker kind that its data asks for.
#if CUDA_VERSION >= 12030
void cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges,
                        size_t* count) {
  if (edges != nullptr) std::fill_n(edges, deref(count), CUgraphEdgeData{});
  cuGraphGetEdges_v1(graph, from, to, count);
}

void cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                   size_t* count) {
  if (edges != nullptr) std::fill_n(edges, deref(count), CUgraphEdgeData{});
  cuGraphNodeGetDependencies_v1(node, nodes, count);
}

void cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                     size_t* count) {
  if (edges != nullptr) std::fill_n(edges, deref(count), CUgraphEdgeData{});
  cuGraphNodeGetDependentNodes_v1(node, nodes, count);
}

void cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                               const CUgraphEdgeData* /*edges*/, size_t count) {
  cuGraphAddDependencies_v1(graph, from, to, count);
}

void cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                  const CUgraphEdgeData* /*edges*/, size_t count) {
  cuGraphRemoveDependencies_v1(graph, from, to, count);
}
#endif

void cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
  require((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) == 0);
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  parameters.flags = flags;
  store_new(exec, [&] { return GraphExec::instantiate(Graph::get(graph), parameters).handle(); });
}

void cuGraphInstantiate_v2(CUgraphExec* exec, CUgraph graph, CUgraphNode* error_node, char* log,
                           size_t log_bytes) {
  store_optional(error_node, nullptr);
  if (log_bytes != 0) store_optional(log, '\0');
  driver::cuGraphInstantiateWithFlags(exec, graph, 0);
}

void cuGraphInstantiateWithParams(CUgraphExec* exec, CUgraph graph,
                                  CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  deref(parameters).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  store_new(exec, [&] { return GraphExec::instantiate(Graph::get(graph), *parameters).handle(); });
}

void cuGraphExecGetFlags(CUgraphExec exec, cuuint64_t* flags) {
  deref(flags) = GraphExec::get(exec).flags & ~cuuint64_t{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD};
}

void cuGraphExecDestroy(CUgraphExec exec) {
  Capture::check_unsafe_call();
  GraphExec::get(exec).retire();
}

void cuGraphUpload(CUgraphExec exec, CUstream stream) {
  GraphExec::get(exec);
  Stream::resolve(stream).check_usable();
}

void cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  GraphExec::get(exec).launch(Stream::resolve(stream));
}

void cuGraphExecUpdate_v2(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  store_new(info, [&] { return GraphExec::get(exec).update(Graph::get(graph)); });
  require(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

void cuGraphExecUpdate_v1(CUgraphExec exec, CUgraph graph, CUgraphNode* error_node,
                          CUgraphExecUpdateResult* result) {
  const auto info = GraphExec::get(exec).update(Graph::get(graph));
  store_optional(error_node, info.errorNode);
  store_optional(result, info.result);
  require(info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

void cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  require(Node::get(node).type() <= CU_GRAPH_NODE_TYPE_MEMSET);
  GraphExec::get(exec).copy_of(Node::get(node)).enabled = enabled != 0;
}

void cuGraphNodeGetEnabled(CUgraphExec exec, CUgraphNode node, unsigned* enabled) {
  require(Node::get(node).type() <= CU_GRAPH_NODE_TYPE_MEMSET);
  deref(enabled) = GraphExec::get(exec).copy_of(Node::get(node)).enabled ? 1 : 0;
}

void cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned count,
                        unsigned flags) {
  require(object != nullptr && destroy != nullptr && count != 0 && count <= INT32_MAX &&
          flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  UserObject& made = UserObject::create(HostCall{destroy, data, true});
  made.retain(count);
  *object = made.handle();
}

void cuUserObjectRetain(CUuserObject object, unsigned count) {
  UserObject::get(object).retain(count);
}

void cuUserObjectRelease(CUuserObject object, unsigned count) {
  UserObject::get(object).release(count);
}

void cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  require(flags <= CU_GRAPH_USER_OBJECT_MOVE);
  Graph& holder = Graph::get(graph);
  const auto held = UserObject::get(object).share();
  // First, so that the graph gets nothing if the program lacks these references.
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) held->release(count);
  holder.retain(*held, count);
}

void cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  Graph::get(graph).release(UserObject::get(object), count);
}

}  // namespace cujit::sim::driver
