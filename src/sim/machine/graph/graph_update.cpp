// Changing the parameters of a graph that is instantiated, within the limits that cuda.h states.

#include <algorithm>

#include "sim/machine/code/module.hpp"
#include "sim/machine/graph/graph.hpp"

namespace cujit::sim::machine {
namespace {

/// Each node of an instance and of its children, with the node that is to replace it.
using Pairs = std::vector<std::pair<const Node*, Node*>>;

constexpr auto same = CU_GRAPH_EXEC_UPDATE_SUCCESS;
constexpr auto topology_changed = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;

bool is_linear(const Copy& copy) { return copy.shape.Height == 1 && copy.shape.Depth == 1; }

bool may_replace(const Copy& a, const Copy& b) {
  return a.from.host == b.from.host && a.to.host == b.to.host && is_linear(a) == is_linear(b);
}

bool may_replace(const Fill& a, const Fill& b) {
  if (a.host != b.host || a.shape.height != b.shape.height) return false;
  return a.shape.height == 1 || (a.shape.width == b.shape.width && a.shape.pitch == b.shape.pitch &&
                                 a.shape.elementSize == b.shape.elementSize);
}

/// The nodes that no other depends on, in the order in which they were made. Clears all marks.
std::vector<Node*> exits_of(const Graph& graph) {
  std::vector<Node*> exits;
  for (const auto& node : graph.nodes) {
    if (node->dependents.empty()) exits.push_back(node.get());
    node->mark = 0;
  }
  return exits;
}

CUgraphExecUpdateResultInfo compare(const Graph& before, const Graph& after, Pairs& pairs);

CUgraphExecUpdateResult compare(const Operation& before, const Operation& after, Pairs& pairs) {
  if (before.index() != after.index()) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  if (const auto* kernel = std::get_if<KernelLaunch>(&before)) {
    const auto& other = std::get<KernelLaunch>(after);
    if (kernel->module->context != other.module->context) {
      return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    }
    return kernel->cooperative == other.cooperative ? same
                                                    : CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  }
  if (const auto* child = std::get_if<ChildGraph>(&before)) {
    return compare(*child->graph, *std::get<ChildGraph>(after).graph, pairs).result;
  }
  if (const auto* conditional = std::get_if<Conditional>(&before)) {
    const auto& other = std::get<Conditional>(after);
    if (conditional->kind != other.kind || conditional->bodies.size() != other.bodies.size())
      return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
    for (std::size_t i = 0; i < other.bodies.size(); ++i) {
      const auto result = compare(*conditional->bodies[i], *other.bodies[i], pairs).result;
      if (result != same) return result;
    }
  }
  const auto* copy = std::get_if<Copy>(&before);
  const auto* fill = std::get_if<Fill>(&before);
  if ((copy != nullptr && !may_replace(*copy, std::get<Copy>(after))) ||
      (fill != nullptr && !may_replace(*fill, std::get<Fill>(after)))) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
  }
  return same;
}

/// The exits pair up in order, and from there each node's dependencies in the order of its edges.
CUgraphExecUpdateResultInfo compare(const Graph& before, const Graph& after, Pairs& pairs) {
  const std::vector<Node*> old_exits = exits_of(before);
  const std::vector<Node*> new_exits = exits_of(after);
  if (before.nodes.size() != after.nodes.size() || new_exits.size() < old_exits.size()) {
    return {topology_changed, nullptr, nullptr};
  }
  if (new_exits.size() > old_exits.size()) {
    return {topology_changed, new_exits.back()->handle(), nullptr};
  }
  Pairs open;
  std::size_t paired = 0;  // Partners have the same mark.
  const auto pair_up = [&](const Node* old_node, Node* new_node) {
    if (old_node->mark != 0 || new_node->mark != 0) return old_node->mark == new_node->mark;
    old_node->mark = new_node->mark = ++paired;
    open.emplace_back(old_node, new_node);
    return true;
  };
  for (std::size_t i = 0; i < old_exits.size(); ++i) pair_up(old_exits[i], new_exits[i]);
  while (!open.empty()) {
    const auto [old_node, new_node] = pairs.emplace_back(open.back());
    open.pop_back();
    const auto& edges = new_node->dependencies;
    if (old_node->dependencies.size() != edges.size()) {
      return {topology_changed, new_node->handle(), nullptr};
    }
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (!pair_up(old_node->dependencies[i], edges[i])) {
        return {topology_changed, new_node->handle(), edges[i]->handle()};
      }
    }
    const auto result = compare(old_node->operation, new_node->operation, pairs);
    if (result != same) return {result, new_node->handle(), nullptr};
  }
  return {same, nullptr, nullptr};
}

/// Nodes go on answering to the graph that was instantiated, and stay disabled.
void pass_on_identities(const Pairs& pairs) {
  for (const auto& [old_node, new_node] : pairs) {
    new_node->original_id = old_node->original_id;
    new_node->enabled = old_node->enabled;
  }
}

}  // namespace

CUgraphExecUpdateResultInfo GraphExec::update(const Graph& graph) {
  auto successor = graph.clone();
  Pairs pairs;
  if (compare(*graph_, *successor, pairs).result != same) {
    // The program knows only the nodes of its own graph.
    return compare(*graph_, graph, pairs);
  }
  pass_on_identities(pairs);
  graph_ = std::move(successor);
  return {same, nullptr, nullptr};
}

void GraphExec::replace(const Node& original, Operation replacement) {
  Node& node = copy_of(original);
  // A kernel's parameters come without attributes, so the node's own stay.
  auto* kernel = std::get_if<KernelLaunch>(&replacement);
  if (kernel != nullptr) kernel->cooperative = node.as<KernelLaunch>().cooperative;
  const auto* copy = std::get_if<Copy>(&replacement);
  Pairs pairs;
  require(compare(node.operation, replacement, pairs) == same && (!copy || is_linear(*copy)));
  pass_on_identities(pairs);
  node.replace(std::move(replacement));
}

}  // namespace cujit::sim::machine
