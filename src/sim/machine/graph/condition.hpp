#pragma once

#include <cstdint>
#include <optional>

#include "sim/machine/object.hpp"

namespace cujit::sim::machine {

class Context;

/// The variable that kernels set and one conditional node tests. Graphs keep it alive.
class Condition : public Handled<Condition, void*, CUDA_ERROR_INVALID_VALUE> {
 public:
  Condition(std::uint64_t in_context, std::uint64_t of_graph, std::optional<unsigned> initially)
      : context_id{in_context}, graph_id{of_graph}, initial{initially} {}

  /// For a kernel of `context`. False if it has no such handle.
  static bool set(const Context& context, std::uint64_t handle, unsigned value);

  const std::uint64_t context_id;
  const std::uint64_t graph_id;
  const std::optional<unsigned> initial;  ///< What each launch of the graph begins with.
  unsigned value = 0;
  bool has_node = false;
};

}  // namespace cujit::sim::machine
