#include <fmt/format.h>

#include <array>

#include "sim/machine/code/module.hpp"
#include "sim/machine/graph/graph.hpp"
#include "sim/machine/memory/pool.hpp"

namespace cujit::sim::machine {
namespace {

std::string label_of(const Node& node, bool verbose) {
  constexpr const char* kinds[] = {
      "KERNEL",    "MEMCPY",     "MEMSET",       "HOST",       "CHILD GRAPH",
      "EMPTY",     "EVENT_WAIT", "EVENT_RECORD", "",           "",
      "MEM_ALLOC", "MEM_FREE",   "BATCH_MEM_OP", "CONDITIONAL"};
  std::string label = kinds[node.type()];
  if (const auto* kernel = std::get_if<KernelLaunch>(&node.operation)) {
    // A PTX name needs no escaping.
    label += "\\n" + kernel->function->info.name;
    if (verbose) {
      label += fmt::format("\\n<<<({},{},{}),({},{},{}),{}>>>", kernel->grid.x, kernel->grid.y,
                           kernel->grid.z, kernel->block.x, kernel->block.y, kernel->block.z,
                           kernel->shared_bytes);
    }
  } else if (const auto* copy = std::get_if<Copy>(&node.operation)) {
    label += fmt::format("\\n{}to{}, {} bytes", copy->from.host ? 'H' : 'D',
                         copy->to.host ? 'H' : 'D', copy->bytes());
  } else if (const auto* fill = std::get_if<Fill>(&node.operation)) {
    label += fmt::format("\\n{} bytes",
                         fill->shape.width * fill->shape.height * fill->shape.elementSize);
  } else if (const auto* alloc = std::get_if<GraphAlloc>(&node.operation)) {
    label += fmt::format("\\n{} bytes", alloc->memory->allocation.size);
  } else if (const auto* conditional = std::get_if<Conditional>(&node.operation)) {
    label += std::array{"\\nIF", "\\nWHILE", "\\nSWITCH"}[static_cast<unsigned>(conditional->kind)];
  }
  return label;
}

void write_cluster(std::string& text, const Graph& graph, bool verbose) {
  text += fmt::format("subgraph cluster_{0} {{\nlabel=\"graph_{0}\";\n", graph.id());
  for (const auto& node : graph.nodes) {
    text +=
        fmt::format("node_{} [shape=box label=\"{}\"];\n", node->id(), label_of(*node, verbose));
    for (const Node* before : node->dependencies) {
      text += fmt::format("node_{} -> node_{};\n", before->id(), node->id());
    }
    for (const auto& child : node->children()) write_cluster(text, *child, verbose);
  }
  text += "}\n";
}

}  // namespace

std::string Graph::to_dot(bool verbose) const {
  std::string text = "digraph dot {\n";
  write_cluster(text, *this, verbose);
  return text + "}\n";
}

}  // namespace cujit::sim::machine
