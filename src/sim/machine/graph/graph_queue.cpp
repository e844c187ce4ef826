#include "sim/machine/graph/graph_queue.hpp"

#include "sim/machine/graph/condition.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/work/stream.hpp"

namespace cujit::sim::machine {
namespace {

/// Turns nodes into tasks.
struct Queuer {
  std::shared_ptr<Context> context;
  std::uint64_t queued_as = 0;  ///< Not 0 inside a conditional's body.

  [[nodiscard]] TaskPtr submit(Operation operation, const std::shared_ptr<Context>& where,
                               std::span<const TaskPtr> after) const {
    return Machine::get().scheduler.submit({.operation = std::move(operation),
                                            .context = where ? where : context,
                                            .queued_as = queued_as},
                                           after);
  }
  /// Gives the tasks that end it.
  [[nodiscard]] std::vector<TaskPtr> queue(const Graph& graph,
                                           const std::vector<TaskPtr>& start) const;
  [[nodiscard]] TaskPtr queue(const Node& node, std::vector<TaskPtr> after) const;
  [[nodiscard]] TaskPtr queue(Conditional node, const std::vector<TaskPtr>& after) const;
};

/// One run of a conditional node. Each time that it is called, it tests the condition.
struct Decision {
  std::shared_ptr<const Conditional> node;
  std::shared_ptr<TaskPtr> end;  ///< Held until the last decision.
  bool has_run_body = false;

  [[nodiscard]] const Graph* chosen_body() const {
    const unsigned value = node->condition->value;
    if (has_run_body && node->kind != Conditional::Kind::loop) return nullptr;
    const unsigned index = node->kind == Conditional::Kind::selection ? value : value == 0 ? 1 : 0;
    return index < node->bodies.size() ? node->bodies[index].get() : nullptr;
  }

  void operator()(const TaskPtr& self) const {
    const Graph* body = *self->context->device.cancel ? nullptr : chosen_body();
    if (body == nullptr) return Scheduler::release(*end, *self);
    const Queuer queuer{self->context, self->queued_as};
    static_cast<void>(queuer.submit(Continuation{Decision{node, end, true}}, nullptr,
                                    queuer.queue(*body, {self})));
  }
};

TaskPtr Queuer::queue(Conditional node, const std::vector<TaskPtr>& after) const {
  if (queued_as == 0) {
    for (auto& body : node.bodies) body = body->clone();
  }
  const Decision decision{std::make_shared<Conditional>(std::move(node)),
                          std::make_shared<TaskPtr>()};
  // It runs on a worker, which cannot have the lock before this is done.
  const TaskPtr first = submit(Continuation{decision}, nullptr, after);
  *decision.end = submit(Marker{}, nullptr, {&first, 1});
  Scheduler::hold(**decision.end);
  return *decision.end;
}

TaskPtr Queuer::queue(const Node& node, std::vector<TaskPtr> after) const {
  const Operation& operation = node.operation;
  if (const auto* child = std::get_if<ChildGraph>(&operation))
    return submit(Marker{}, nullptr, queue(*child->graph, after));
  if (const auto* conditional = std::get_if<Conditional>(&operation))
    return Queuer{node.context, queued_as}.queue(*conditional, after);
  if (const auto* wait = std::get_if<EventWait>(&operation); wait && wait->event->task)
    after.push_back(wait->event->task);
  TaskPtr task = submit(node.enabled ? operation : Marker{}, node.context, after);
  if (const auto* record = std::get_if<EventRecord>(&operation)) record->event->set(task);
  return task;
}

std::vector<TaskPtr> Queuer::queue(const Graph& graph, const std::vector<TaskPtr>& start) const {
  std::vector<TaskPtr> tasks;
  std::vector<TaskPtr> ends = start;
  for (const Node* node : graph.sorted()) {
    std::vector<TaskPtr> after = node->dependencies.empty() ? start : std::vector<TaskPtr>{};
    for (const Node* before : node->dependencies) after.push_back(tasks[before->mark]);
    node->mark = tasks.size();
    tasks.push_back(queue(*node, std::move(after)));
    if (node->dependents.empty()) ends.push_back(tasks.back());
  }
  return ends;
}

}  // namespace

TaskPtr queue_graph(const std::shared_ptr<Graph>& graph, Stream& stream,
                    std::vector<TaskPtr> start) {
  const Queuer queuer{stream.context};
  if (!graph->conditions.empty()) {
    const auto reset = [graph](const TaskPtr& /*self*/) {
      graph->for_each_graph([](const Graph& each) {
        for (const auto& condition : each.conditions)
          condition->value = condition->initial.value_or(condition->value);
      });
    };
    start = {queuer.submit(Continuation{reset}, nullptr, start)};
  } else if (start.size() > 1) {
    start = {queuer.submit(Marker{}, nullptr, start)};  // Or each root would have an edge to each.
  }
  // The graph holds the program's user objects, which must outlive the launch.
  return Machine::get().scheduler.submit({Marker{}, stream.context, stream.share(), graph},
                                         queuer.queue(*graph, start));
}

}  // namespace cujit::sim::machine
