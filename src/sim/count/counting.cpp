#include "sim/count/counting.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "sim/count/counter_terms.hpp"
#include "sim/count/function_coverage.hpp"
#include "sim/exec/observer.hpp"
#include "sim/exec/probes.hpp"
#include "sim/ir/special_registers.hpp"
#include "sim/machine/code/module.hpp"
#include "sim/machine/machine.hpp"
#include "sim/machine/work/operation.hpp"

namespace cujit::sim::count {
namespace {

using machine::Machine;
using machine::Task;

std::vector<std::uint32_t> functions_run_by(const ir::Program& program, std::uint32_t kernel) {
  std::vector<std::uint32_t> functions{kernel};
  std::set<std::uint32_t> seen{kernel};
  const auto add = [&](std::uint32_t function) {
    if (!program.functions[function].is_kernel && seen.insert(function).second) {
      functions.push_back(function);
    }
  };
  bool has_all_targets = false;
  for (std::size_t next = 0; next < functions.size();) {
    const ir::Function& function = program.functions[functions[next++]];
    std::ranges::for_each(function.callees, add);
    if (!function.calls_indirectly || std::exchange(has_all_targets, true)) continue;
    for (std::uint32_t i = 0; i < program.functions.size(); ++i) {
      if (program.functions[i].is_address_taken) add(i);
    }
  }
  return functions;
}

/// Whether it can tell a block what another one has done, or what time it is.
bool depends_on_schedule(const ir::Instruction& step) {
  const bool may_be_global =
      step.access.space == Space::global || step.access.space == Space::generic;
  switch (step.opcode) {
    case ir::Opcode::load: return may_be_global && step.may_poll();
    case ir::Opcode::atomic: return may_be_global && step.result_count != 0;
    case ir::Opcode::sleep: return true;
    case ir::Opcode::system_call: return step.as<ir::SystemCall>() == ir::SystemCall::allocate;
    case ir::Opcode::special:
      return ir::special_registers[step.variant].varies == ir::SpecialRegister::time;
    default: return false;
  }
}

struct CountedKernel {
  std::vector<std::uint32_t> functions;
  std::optional<CounterTerms> counters;
  bool needs_order = false;
};

struct CountedProgram {
  SourceFiles files;
  std::vector<FunctionCoverage> coverage{};  ///< By function, if it is wanted.
  std::map<std::size_t, CountedKernel> kernels{};
};

class CountingObserver final : public machine::MachineObserver {
 public:
  void built(const Image& image, std::span<const PtxSource> sources) override {
    if (programs_.size() >= next_sweep_) {
      std::erase_if(programs_, [](const auto& entry) { return entry.first.expired(); });
      next_sweep_ = 2 * programs_.size() + 1;
    }
    const Program& program = image.program();
    const double age = static_cast<double>(machine::ledger().now()) / 1e9;
    CountedProgram& counted =
        programs_.emplace(image.watch(), CountedProgram{{program, sources, age}}).first->second;
    if (Machine::get().config.coverage_file.empty()) return;
    for (std::size_t i = 0; i < program.functions.size(); ++i) {
      counted.coverage.emplace_back(program, i, counted.files);
    }
  }

  void configure(const Task& task, Launch& launch) override {
    const machine::Function& function = *std::get<machine::KernelLaunch>(task.operation).function;
    const Image& image = function.module.loaded().image();
    const auto found = programs_.find(image.watch());
    if (found == programs_.end()) return;  // A stand-in has no code.
    const Program& program = image.program();
    const CountedKernel& kernel = prepare(found->second, program, function.info);
    const std::size_t slots = program.probes->slots_for(kernel.functions.front());
    launch.counts =
        &running_.try_emplace(task.id, found->second, kernel, slots).first->second.counts;
    // With an observer, blocks run in one order, and time is counted rather than measured.
    if (kernel.needs_order) launch.observer = &idle_observer_;
  }

  void kernel_ran(const Task& task, const LaunchResult& /*result*/) override {
    const auto entry = running_.extract(task.id);
    if (!entry) return;
    const Running& running = entry.mapped();
    const std::vector<std::uint64_t> slots = running.counts.totals();
    if (running.kernel.counters) running.kernel.counters->record(slots);
    if (running.program.coverage.empty()) return;
    for (const std::uint32_t function : running.kernel.functions) {
      running.program.coverage[function].record(slots);
    }
  }

 private:
  struct Running {
    Running(const CountedProgram& program, const CountedKernel& kernel, std::size_t slots)
        : program{program}, kernel{kernel}, counts{slots} {}

    const CountedProgram& program;
    const CountedKernel& kernel;
    LaunchCounts counts;
  };

  static const CountedKernel& prepare(CountedProgram& counted, const Program& program,
                                      const KernelInfo& info) {
    const auto [entry, is_new] = counted.kernels.try_emplace(info.index);
    CountedKernel& kernel = entry->second;
    if (!is_new) return kernel;
    kernel.functions = functions_run_by(program, program.plans[info.index].function);
    if (!Machine::get().config.has_counters) return kernel;
    kernel.counters.emplace(program, info.name, kernel.functions, counted.files);
    for (const std::uint32_t function : kernel.functions) {
      for (const ir::Block& block : program.functions[function].blocks) {
        kernel.needs_order |= std::ranges::any_of(block.code, depends_on_schedule);
      }
    }
    return kernel;
  }

  std::map<std::weak_ptr<const Program>, CountedProgram, std::owner_less<>> programs_;
  std::size_t next_sweep_ = 0;
  std::map<std::uint64_t, Running> running_;
  Observer idle_observer_;
};

}  // namespace

machine::MachineObserver& counting_observer() {
  static auto& only = *new CountingObserver;
  return only;
}

}  // namespace cujit::sim::count
