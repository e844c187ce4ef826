#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/machine/object.hpp"
#include "sim/machine/work/scheduler.hpp"

namespace cujit::sim::machine {

/// A resource of the program's, destroyed once it and all graphs have let go of it.
class UserObject : public Handled<UserObject, CUuserObject, CUDA_ERROR_INVALID_VALUE> {
 public:
  explicit UserObject(HostCall destructor) : destructor_{destructor} {}
  ~UserObject() override;

  /// Counts the program's references. Graphs hold shared pointers.
  void retain(unsigned count);
  void release(unsigned count);

 private:
  HostCall destructor_;
  std::uint64_t references_ = 0;
};

class Node : public Handled<Node, CUgraphNode, CUDA_ERROR_INVALID_VALUE> {
 public:
  Node(Graph& owner, Operation work, std::shared_ptr<Context> where)
      : graph{owner}, operation{std::move(work)}, context{std::move(where)} {}

  [[nodiscard]] CUgraphNodeType type() const;
  /// Its child graph, or the bodies of a conditional.
  [[nodiscard]] std::span<std::shared_ptr<Graph>> children();

  /// Fails with CUDA_ERROR_INVALID_VALUE for a node of another kind.
  template <class Kind>
  Kind& as() {
    return deref(std::get_if<Kind>(&operation));
  }
  /// Replaces the operation with one of the same kind. A kernel keeps its attributes.
  void replace(Operation replacement);

  Graph& graph;
  Operation operation;
  std::shared_ptr<Context> context;  ///< Null: that of the stream that the graph is launched into.
  std::vector<Node*> dependencies;
  std::vector<Node*> dependents;
  mutable std::size_t mark = 0;   ///< For any one walk over the graph, instead of a table.
  std::uint64_t original_id = 0;  ///< The node that it is a copy of.
  bool enabled = true;
  std::vector<void*> parameter_pointers;  ///< Handed out: a kernel's arguments, or bodies' handles.
};

/// The id of the calling thread's context, or 0. A graph ends with the context that it was made in.
std::uint64_t current_context_id();

class Graph : public Handled<Graph, CUgraph, CUDA_ERROR_INVALID_VALUE> {
 public:
  [[nodiscard]] std::uint64_t owner_id() const override { return owner_; }

  Node& add(Operation operation, std::shared_ptr<Context> context,
            std::span<const CUgraphNode> dependencies);
  Condition& add_condition(const Context& context, std::optional<unsigned> initial);
  /// Its bodies are empty.
  Node& add_conditional(Condition& condition, Conditional::Kind kind, unsigned bodies,
                        Context& context, std::span<const CUgraphNode> dependencies);
  void remove(Node& node);
  void add_edges(std::span<const CUgraphNode> from, std::span<const CUgraphNode> to);
  void remove_edges(std::span<const CUgraphNode> from, std::span<const CUgraphNode> to);
  /// Fails unless all are this graph's.
  std::vector<Node*> nodes_of(std::span<const CUgraphNode> handles);

  /// A deep copy.
  [[nodiscard]] std::shared_ptr<Graph> clone() const;
  /// As `clone`, but refuses a graph that must stay unique.
  [[nodiscard]] std::shared_ptr<Graph> clone_for_program() const;
  /// The copy of `original` in this graph or its children, or null.
  Node* find_copy_of(const Node& original);
  [[nodiscard]] bool has_memory_nodes() const { return has_memory_nodes_; }
  [[nodiscard]] bool is_body() const { return !enclosing_.empty(); }
  /// Whether memory nodes or conditions rule out a copy, and a second instance.
  [[nodiscard]] bool is_unique() const {
    return has_memory_nodes_ || is_body() || !conditions.empty();
  }
  /// Calls `visit` with this graph and each one inside it.
  void for_each_graph(const std::function<void(const Graph&)>& visit) const;
  /// Each node after its dependencies. Shorter than `nodes` if there is a cycle.
  [[nodiscard]] std::vector<Node*> sorted() const;
  /// Graphviz text.
  [[nodiscard]] std::string to_dot(bool verbose) const;

  void retain(UserObject& object, unsigned count);
  void release(UserObject& object, unsigned count);
  void destroy();

  std::vector<std::shared_ptr<Node>> nodes;
  std::vector<std::shared_ptr<Condition>> conditions;
  std::map<std::shared_ptr<UserObject>, std::uint64_t> user_objects;
  bool is_capturing = false;
  bool is_child = false;
  std::weak_ptr<Object> instance;  ///< The last one made.

 private:
  std::uint64_t owner_ = current_context_id();
  std::vector<std::uint64_t> enclosing_;  // Of a conditional's body: the graphs around it.
  bool has_memory_nodes_ = false;
  std::unordered_map<std::uint64_t, Node*> copies_;  // By `original_id`, once one is wanted.
};

/// A snapshot of a graph that can be launched.
class GraphExec : public Handled<GraphExec, CUgraphExec, CUDA_ERROR_INVALID_VALUE> {
 public:
  GraphExec(const Graph& graph, std::uint64_t instantiation_flags);
  /// Says in `outcome` why it failed, or that it did not.
  static GraphExec& instantiate(Graph& graph, CUDA_GRAPH_INSTANTIATE_PARAMS& outcome);

  [[nodiscard]] std::uint64_t owner_id() const override { return graph_->owner_id(); }

  void launch(Stream& stream);
  /// Takes over the parameters of a graph of the same shape, or changes nothing.
  CUgraphExecUpdateResultInfo update(const Graph& graph);
  /// Changes the copy of `original` alone.
  void replace(const Node& original, Operation replacement);
  Node& copy_of(const Node& original) { return deref(graph_->find_copy_of(original)); }

  const std::uint64_t flags;

 private:
  void claim_memory();

  std::shared_ptr<Graph> graph_;
  TaskPtr last_launch_;
};

}  // namespace cujit::sim::machine
