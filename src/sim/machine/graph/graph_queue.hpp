#pragma once

#include <memory>
#include <vector>

#include "sim/machine/graph/graph.hpp"

namespace cujit::sim::machine {

/// Queues a launch of `graph` behind `start`, and gives a task that follows all of it. Later
/// changes to the graph do not reach that launch.
TaskPtr queue_graph(const std::shared_ptr<Graph>& graph, Stream& stream,
                    std::vector<TaskPtr> start);

}  // namespace cujit::sim::machine
