#include <algorithm>

#include <cujit/error.hpp>
#include <cujit/graph.hpp>

#include "core/graph_state.hpp"

namespace cujit {
namespace {

using detail::GraphState;

std::vector<CUgraphNode> natives_of(const GraphBuilder::After& after, GraphState& graph,
                                    SourceLocation at) {
  std::vector<CUgraphNode> natives;
  for (const GraphNode& node : after) {
    graph.node(node, at);
    if (std::ranges::count(natives, node.native) == 0) natives.push_back(node.native);
  }
  return natives;
}

GraphNode add_node(GraphState& graph, CUgraphNode native, GraphState::Node node) {
  graph.recording.nodes[native] = std::move(node);
  return {native, graph.id()};
}

void remove_node(GraphState& graph, const GraphNode& node, SourceLocation at) {
  CUJIT_CALL(at, cuGraphDestroyNode, node.native);
  graph.recording.nodes.erase(node.native);
}

}  // namespace

GraphBuilder::GraphBuilder(const Context& context, SourceLocation at) {
  const detail::CallScope scope{context.state(), at};
  detail::Handle<CUgraph> graph{&context.state(), CUJIT_GET(at, cuGraphCreate, 0),
                                CUJIT_RELEASE(cuGraphDestroy)};
  state_ = detail::make_resource<GraphState>(context, GraphState::Recording{std::move(graph)});
}

GraphState& GraphBuilder::state(SourceLocation at) const {
  if (state_ == nullptr) throw ArgumentError{"this GraphBuilder has already built its graph", at};
  return *state_;
}

GraphNode GraphBuilder::launch_list(const After& after, const Kernel& kernel,
                                    const LaunchConfig& config,
                                    const detail::ArgumentList& arguments, SourceLocation at) {
  GraphState& graph = state(at);
  const std::vector<CUgraphNode> before = natives_of(after, graph, at);
  const detail::PreparedLaunch launch{graph.context, kernel, config, arguments, at};
  const detail::CallScope scope{graph.context.state(), at};
  if (launch.is_empty()) {
    return add_node(graph,
                    CUJIT_GET(at, cuGraphAddEmptyNode, graph.recording.graph.get(), before.data(),
                              before.size()),
                    {detail::make_resource<detail::CaptureSet>(graph.context)});
  }

  detail::KernelNode made{kernel, config, launch, arguments, at};
  const GraphNode node = add_node(graph,
                                  CUJIT_GET(at, cuGraphAddKernelNode, graph.recording.graph.get(),
                                            before.data(), before.size(), &made.parameters),
                                  std::move(made.node));
  try {
    for (const auto& attribute : std::span{launch.shape.attrs, launch.shape.numAttrs}) {
      CUJIT_CALL(at, cuGraphKernelNodeSetAttribute, node.native, attribute.id, &attribute.value);
    }
  } catch (...) {
    detail::quietly([&] { remove_node(graph, node, at); });
    throw;
  }
  return node;
}

GraphNode GraphBuilder::capture(const After& after,
                                const detail::Function<void(const Stream&)>& work,
                                SourceLocation at) {
  GraphState& graph = state(at);
  const std::vector<CUgraphNode> before = natives_of(after, graph, at);
  const Stream stream{graph.context, {}, at};
  GraphState::Recording child = detail::capture_work(stream, [&] { work(stream); }, at);

  const detail::CallScope scope{graph.context.state(), at};
  return add_node(graph,
                  CUJIT_GET(at, cuGraphAddChildGraphNode, graph.recording.graph.get(),
                            before.data(), before.size(), child.graph.get()),
                  std::move(child.nodes[nullptr]));
}

Graph GraphBuilder::build(SourceLocation at) {
  GraphState& graph = state(at);
  graph.executable = detail::instantiate(graph.context, graph.recording.graph.get(), at);
  return Graph{std::move(state_)};
}

}  // namespace cujit
