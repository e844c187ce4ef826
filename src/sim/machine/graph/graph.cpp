#include "sim/machine/graph/graph.hpp"

#include <algorithm>
#include <climits>

#include "sim/machine/code/module.hpp"
#include "sim/machine/context.hpp"
#include "sim/machine/graph/condition.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/memory/pool.hpp"
#include "sim/machine/work/kernel_launch.hpp"

namespace cujit::sim::machine {
namespace {

bool is_memory_node(const Operation& operation) {
  return std::holds_alternative<GraphAlloc>(operation) ||
         std::holds_alternative<GraphFree>(operation);
}

void connect(Node& from, Node& to) {
  from.dependents.push_back(&to);
  to.dependencies.push_back(&from);
}

bool is_connected(const Node& from, const Node& to) {
  return from.dependents.size() < to.dependencies.size()
             ? std::ranges::count(from.dependents, &to) != 0
             : std::ranges::count(to.dependencies, &from) != 0;
}

}  // namespace

std::uint64_t current_context_id() {
  const Context* context = Context::find(this_thread().current());
  return context != nullptr ? context->id() : 0;
}

UserObject::~UserObject() {
  // The program's code must not run under the lock, so it becomes a task of no context's stream.
  Machine& machine = Machine::get();
  machine.scheduler.submit({destructor_, std::make_shared<Context>(machine.device(0), 0, false)},
                           {});
}

void UserObject::retain(unsigned count) {
  require(count != 0 && count <= INT_MAX);
  references_ += count;
  publish();
}

void UserObject::release(unsigned count) {
  require(count != 0 && count <= references_);
  references_ -= count;
  if (references_ == 0) unpublish();
}

CUgraphNodeType Node::type() const {
  static const std::pair<std::size_t, CUgraphNodeType> types[] = {
      {Operation{KernelLaunch{}}.index(), CU_GRAPH_NODE_TYPE_KERNEL},
      {Operation{Copy{}}.index(), CU_GRAPH_NODE_TYPE_MEMCPY},
      {Operation{Fill{}}.index(), CU_GRAPH_NODE_TYPE_MEMSET},
      {Operation{HostCall{}}.index(), CU_GRAPH_NODE_TYPE_HOST},
      {Operation{ValueAccess{}}.index(), CU_GRAPH_NODE_TYPE_BATCH_MEM_OP},
      {Operation{ChildGraph{}}.index(), CU_GRAPH_NODE_TYPE_GRAPH},
      {Operation{EventWait{}}.index(), CU_GRAPH_NODE_TYPE_WAIT_EVENT},
      {Operation{EventRecord{}}.index(), CU_GRAPH_NODE_TYPE_EVENT_RECORD},
      {Operation{GraphAlloc{}}.index(), CU_GRAPH_NODE_TYPE_MEM_ALLOC},
      {Operation{GraphFree{}}.index(), CU_GRAPH_NODE_TYPE_MEM_FREE}};
#if CUDA_VERSION >= 12030
  if (holds_any<Conditional>(operation)) return CU_GRAPH_NODE_TYPE_CONDITIONAL;
#endif
  for (const auto& [index, node_type] : types) {
    if (index == operation.index()) return node_type;
  }
  return CU_GRAPH_NODE_TYPE_EMPTY;
}

std::span<std::shared_ptr<Graph>> Node::children() {
  if (auto* child = std::get_if<ChildGraph>(&operation)) return {&child->graph, 1};
  if (auto* conditional = std::get_if<Conditional>(&operation)) return conditional->bodies;
  return {};
}

void Node::replace(Operation replacement) {
  require(replacement.index() == operation.index());
  require(!is_memory_node(operation), CUDA_ERROR_NOT_SUPPORTED);
  if (const auto* child = std::get_if<ChildGraph>(&replacement)) child->graph->is_child = true;
  if (auto* kernel = std::get_if<KernelLaunch>(&replacement)) {
    set_cooperative(*kernel, as<KernelLaunch>().cooperative);
    set_cluster(*kernel, as<KernelLaunch>().cluster_attribute);
    kernel->priority = as<KernelLaunch>().priority;
    kernel->is_dependent = as<KernelLaunch>().is_dependent;
    context = kernel->module->context;
  }
  operation = std::move(replacement);
}

std::vector<Node*> Graph::nodes_of(std::span<const CUgraphNode> handles) {
  std::vector<Node*> found;
  for (CUgraphNode handle : handles) {
    found.push_back(&Node::get(handle));
    require(&found.back()->graph == this);
  }
  return found;
}

Node& Graph::add(Operation operation, std::shared_ptr<Context> context,
                 std::span<const CUgraphNode> dependencies) {
  const std::vector<Node*> before = nodes_of(dependencies);
  for (const Node* node : before) node->mark = 0;
  for (const Node* node : before) require(node->mark++ == 0);
  if (const auto* kernel = std::get_if<KernelLaunch>(&operation)) context = kernel->module->context;
  if (const auto* child = std::get_if<ChildGraph>(&operation)) child->graph->is_child = true;
  require(!is_child || !is_memory_node(operation), CUDA_ERROR_NOT_SUPPORTED);
  if (const auto* alloc = std::get_if<GraphAlloc>(&operation)) alloc->memory->on_alloc_node(*this);
  if (const auto* free = std::get_if<GraphFree>(&operation)) free->memory->on_free_node(*this);
  has_memory_nodes_ |= is_memory_node(operation);
  nodes.push_back(std::make_shared<Node>(*this, std::move(operation), std::move(context)));
  for (Node* node : before) connect(*node, *nodes.back());
  return *nodes.back();
}

void Graph::remove(Node& node) {
  require(!has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  if (const auto* conditional = std::get_if<Conditional>(&node.operation))
    conditional->condition->has_node = false;
  for (Node* other : node.dependents) std::erase(other->dependencies, &node);
  for (Node* other : node.dependencies) std::erase(other->dependents, &node);
  copies_.erase(node.original_id);
  std::erase(nodes, node.share());
}

void Graph::add_edges(std::span<const CUgraphNode> from, std::span<const CUgraphNode> to) {
  const auto sources = nodes_of(from);
  const auto targets = nodes_of(to);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    require(sources[i] != targets[i] && !is_connected(*sources[i], *targets[i]));
    connect(*sources[i], *targets[i]);
  }
}

void Graph::remove_edges(std::span<const CUgraphNode> from, std::span<const CUgraphNode> to) {
  require(!has_memory_nodes(), CUDA_ERROR_NOT_SUPPORTED);
  const auto sources = nodes_of(from);
  const auto targets = nodes_of(to);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    require(std::erase(targets[i]->dependencies, sources[i]) == 1);
    std::erase(sources[i]->dependents, targets[i]);
  }
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->user_objects = user_objects;
  copy->is_child = is_child;
  copy->owner_ = owner_;
  copy->conditions = conditions;
  copy->has_memory_nodes_ = has_memory_nodes_;
  copy->nodes.reserve(nodes.size());
  for (const auto& node : nodes) {
    node->mark = copy->nodes.size();
    Node& twin =
        *copy->nodes.emplace_back(std::make_shared<Node>(*copy, node->operation, node->context));
    twin.original_id = node->id();
    twin.enabled = node->enabled;
    for (auto& child : twin.children()) child = child->clone();
  }
  for (const auto& node : nodes) {
    for (const Node* before : node->dependencies)
      connect(*copy->nodes[before->mark], *copy->nodes[node->mark]);
  }
  return copy;
}

std::shared_ptr<Graph> Graph::clone_for_program() const {
  for_each_graph([](const Graph& each) { require(!each.is_unique(), CUDA_ERROR_NOT_SUPPORTED); });
  auto copy = clone();
  copy->is_child = false;
  return copy;
}

Node* Graph::find_copy_of(const Node& original) {
  if (copies_.empty()) {
    for (const auto& node : nodes) copies_.emplace(node->original_id, node.get());
  }
  if (const auto found = copies_.find(original.id()); found != copies_.end()) return found->second;
  for (const auto& node : nodes) {
    for (const auto& child : node->children()) {
      if (Node* found = child->find_copy_of(original)) return found;
    }
  }
  return nullptr;
}

void Graph::for_each_graph(const std::function<void(const Graph&)>& visit) const {
  visit(*this);
  for (const auto& node : nodes) {
    for (const auto& child : node->children()) child->for_each_graph(visit);
  }
}

std::vector<Node*> Graph::sorted() const {
  std::vector<Node*> order;
  for (const auto& node : nodes) {
    node->mark = node->dependencies.size();
    if (node->mark == 0) order.push_back(node.get());
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (Node* next : order[i]->dependents) {
      if (--next->mark == 0) order.push_back(next);
    }
  }
  return order;
}

void Graph::retain(UserObject& object, unsigned count) {
  require(count != 0 && count <= INT_MAX);
  user_objects[object.share()] += count;
}

void Graph::release(UserObject& object, unsigned count) {
  const auto held = user_objects.find(object.share());
  require(count != 0 && held != user_objects.end() && count <= held->second);
  held->second -= count;
  if (held->second == 0) user_objects.erase(held);
}

void Graph::destroy() {
  require(!is_child);
  require(!is_capturing, CUDA_ERROR_ILLEGAL_STATE);
  retire();
}

}  // namespace cujit::sim::machine
