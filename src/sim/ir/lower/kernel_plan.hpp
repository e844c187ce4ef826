#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/program.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

/// Where each of a kernel's parameters lies in the bytes that a launch passes.
std::vector<ParameterInfo> lay_out_parameters(const ptx::Function& kernel);

/// Works out what each kernel needs from all the functions that it can reach.
class KernelPlanner {
 public:
  /// The program's functions are all decoded.
  explicit KernelPlanner(Program& program);

  /// Adds `Program::functions[function]` to the program's kernels. Throws PtxError past a limit.
  void add(const ptx::Module& module, const ptx::Function& syntax, std::uint32_t function);

 private:
  std::vector<std::uint32_t> reach(std::uint32_t kernel);
  void place_shared(std::vector<std::uint32_t> symbols, KernelInfo& info, KernelPlan& plan) const;

  Program& program_;
  std::vector<std::uint32_t> address_taken_;
  std::size_t const_bytes_ = 0;
  std::uint64_t steps_ = 0;
  std::vector<std::size_t> seen_by_;        // By function: the last kernel to reach it, from 1.
  std::vector<std::uint64_t> stack_bytes_;  // By function: with its deepest chain of calls.
};

}  // namespace cujit::sim::ir
