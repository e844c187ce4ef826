#include "sim/ir/lower/kernel_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/ptx/error.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim::ir {
namespace {

std::optional<Dim3> to_dim3(const std::optional<std::array<std::uint32_t, 3>>& sizes) {
  if (!sizes) return std::nullopt;
  return Dim3{(*sizes)[0], (*sizes)[1], (*sizes)[2]};
}

}  // namespace

std::vector<ParameterInfo> lay_out_parameters(const ptx::Function& kernel) {
  std::vector<ParameterInfo> parameters;
  std::size_t end = 0;
  for (const ptx::Variable& parameter : kernel.parameters) {
    parameters.push_back({align_up(end, parameter.alignment), parameter.size});
    end = parameters.back().offset + parameter.size;
  }
  return parameters;
}

KernelPlanner::KernelPlanner(Program& program)
    : program_{program},
      seen_by_(program.functions.size()),
      stack_bytes_(program.functions.size()) {
  for (std::uint32_t index = 0; index < program.functions.size(); ++index) {
    const Function& function = program.functions[index];
    if (function.is_address_taken && !function.is_kernel) address_taken_.push_back(index);
  }
  for (const VariableInfo& variable : program.variables) {
    if (variable.space == Space::constant) const_bytes_ += variable.size;
  }
}

/// Gives the functions that `kernel` can call, itself included, and sets their `stack_bytes_`.
std::vector<std::uint32_t> KernelPlanner::reach(std::uint32_t kernel) {
  struct Visit {
    std::uint32_t function = 0;
    std::size_t next = 0;
    std::uint64_t deepest = 0;
  };
  const std::size_t mark = program_.kernels.size() + 1;
  std::vector<std::uint32_t> reached;
  std::vector<Visit> path;
  const auto enter = [&](std::uint32_t function) {
    seen_by_[function] = mark;
    stack_bytes_[function] = 0;
    reached.push_back(function);
    path.push_back({function});
  };
  enter(kernel);
  while (!path.empty() && ++steps_ <= ptx::limits::call_graph_steps) {
    Visit& visit = path.back();
    const Function& function = program_.functions[visit.function];
    const std::size_t direct = function.callees.size();
    if (visit.next == direct + (function.calls_indirectly ? address_taken_.size() : 0)) {
      stack_bytes_[visit.function] = stack_charge(function) + visit.deepest;
      path.pop_back();
      continue;
    }
    const std::uint32_t callee =
        visit.next < direct ? function.callees[visit.next] : address_taken_[visit.next - direct];
    if (seen_by_[callee] != mark) {
      enter(callee);
    } else {
      visit.deepest = std::max(visit.deepest, stack_bytes_[callee]);
      ++visit.next;
    }
  }
  return reached;
}

void KernelPlanner::place_shared(std::vector<std::uint32_t> symbols, KernelInfo& info,
                                 KernelPlan& plan) const {
  std::sort(symbols.begin(), symbols.end());
  symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  std::uint64_t end = reserved_shared_bytes;
  std::uint64_t dynamic_alignment = 16;
  for (const std::uint32_t index : symbols) {
    const Symbol& symbol = program_.symbols[index];
    if (symbol.is_dynamic) {
      dynamic_alignment = std::max(dynamic_alignment, symbol.alignment);
    } else {
      end = align_up(end, symbol.alignment);
      plan.shared.push_back({index, static_cast<std::uint32_t>(end)});
      end += symbol.size;
    }
  }
  info.shared_bytes = end - reserved_shared_bytes;
  plan.dynamic_shared_address = static_cast<std::uint32_t>(align_up(end, dynamic_alignment));
  for (const std::uint32_t index : symbols) {
    if (program_.symbols[index].is_dynamic) {
      plan.shared.push_back({index, plan.dynamic_shared_address});
    }
  }
}

void KernelPlanner::add(const ptx::Module& module, const ptx::Function& syntax,
                        std::uint32_t function) {
  const auto check_limit = [&](std::string_view what, std::uint64_t amount, std::uint64_t most) {
    if (amount <= most) return;
    throw PtxError{module.name, syntax.line,
                   fmt::format("'{}' is past the limit of {} {}", syntax.name, most, what)};
  };

  KernelInfo info;
  KernelPlan plan;
  std::vector<std::uint32_t> shared_symbols;
  for (const std::uint32_t index : reach(function)) {
    const Function& reached = program_.functions[index];
    shared_symbols.insert(shared_symbols.end(), reached.shared_symbols.begin(),
                          reached.shared_symbols.end());
    // A few are enough to tell why a kernel cannot run.
    for (std::size_t i = 0; i < reached.unsupported.size() && info.unsupported.size() < 16; ++i) {
      info.unsupported.push_back(reached.unsupported[i]);
    }
  }
  steps_ += shared_symbols.size();
  check_limit("steps through the call graph", steps_, ptx::limits::call_graph_steps);
  place_shared(std::move(shared_symbols), info, plan);
  check_limit("bytes of shared memory", info.shared_bytes, ptx::limits::shared_bytes);

  info.name = syntax.name;
  info.index = program_.kernels.size();
  info.parameters = lay_out_parameters(syntax);
  if (!info.parameters.empty()) {
    info.parameter_bytes = info.parameters.back().offset + info.parameters.back().size;
  }
  check_limit("bytes of parameters", info.parameter_bytes, ptx::limits::parameter_bytes);
  info.local_bytes = program_.functions[function].local_bytes;
  info.const_bytes = const_bytes_;
  info.registers = syntax.max_registers;
  info.max_threads = to_dim3(syntax.max_threads);
  info.exact_threads = to_dim3(syntax.exact_threads);
  info.exact_cluster = to_dim3(syntax.exact_cluster);
  info.max_cluster_blocks = syntax.max_cluster_blocks;
  info.needs_cluster = syntax.needs_cluster;
  info.blocks_are_clusters = syntax.blocks_are_clusters;
  info.target = module.target;
  info.ptx_version = module.version;
  plan.function = function;
  plan.stack_bytes = stack_bytes_[function];

  program_.kernel_names.emplace(info.name, info.index);
  program_.kernels.push_back(std::move(info));
  program_.plans.push_back(std::move(plan));
}

}  // namespace cujit::sim::ir
