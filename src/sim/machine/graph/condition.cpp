#include "sim/machine/graph/condition.hpp"

#include <algorithm>

#include "sim/machine/context.hpp"
#include "sim/machine/graph/graph.hpp"

namespace cujit::sim::machine {

bool Condition::set(const Context& context, std::uint64_t handle, unsigned value) {
  Condition* condition = find(reinterpret_cast<void*>(handle));
  if (condition == nullptr || condition->context_id != context.id()) return false;
  condition->value = value;
  return true;
}

Condition& Graph::add_condition(const Context& context, std::optional<unsigned> initial) {
  return *conditions.emplace_back(std::make_shared<Condition>(context.id(), id(), initial));
}

Node& Graph::add_conditional(Condition& condition, Conditional::Kind kind, unsigned bodies,
                             Context& context, std::span<const CUgraphNode> dependencies) {
  constexpr unsigned most_bodies[] = {2, 1, 1U << 20U};
  require(bodies != 0 && bodies <= most_bodies[static_cast<unsigned>(kind)]);
  const auto is_here = [&](std::uint64_t graph) { return graph == condition.graph_id; };
  require(!condition.has_node && condition.context_id == context.id() &&
          (is_here(id()) || std::ranges::any_of(enclosing_, is_here)));
  Conditional node{condition.share(), kind, {}};
  while (node.bodies.size() < bodies) {
    Graph& body = *node.bodies.emplace_back(std::make_shared<Graph>());
    body.is_child = true;
    body.enclosing_ = enclosing_;
    body.enclosing_.push_back(id());
  }
  Node& added = add(std::move(node), context.share(), dependencies);
  condition.has_node = true;
  return added;
}

}  // namespace cujit::sim::machine
