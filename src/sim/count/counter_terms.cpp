#include "sim/count/counter_terms.hpp"

#include <map>
#include <tuple>

#include "sim/config/counters.hpp"
#include "sim/exec/probes.hpp"
#include "sim/report/count_records.hpp"

namespace cujit::sim::count {
namespace {

/// A file and a line; with no file, a line of the PTX.
using CountedLine = std::pair<std::string_view, std::uint32_t>;

Tally* counter_tally(std::string_view kernel, const CountedLine& line, Counter counter) {
  return &tally_of(Ledger::Kind::counter,
                   count_key({kernel, line.first, std::to_string(line.second),
                              std::to_string(static_cast<unsigned>(counter))}));
}

class TermFinder {
 public:
  TermFinder(const Program& program, std::string_view kernel, const SourceFiles& files)
      : program_{program}, kernel_{kernel}, files_{files} {}

  void add(const Probe& probe) {
    using enum Counter;
    if (probe.code.empty()) return;
    const CountedLine line = line_of(probe.code.front(), probe.code.front());
    const auto term = [&](unsigned slot, Counter counter) {
      add(probe.slot + slot, 1, line, counter);
    };
    if (probe.kind == Probe::Kind::reach) {
      add_instructions(probe);
    } else if (probe.kind != Probe::Kind::access) {
      term(Probe::decisions, branches);
      term(Probe::splits, divergent_branches);
    } else if (probe.step.access.kind == AccessKind::atomic) {
      term(Probe::global, global_atomics);
      term(Probe::shared, shared_atomics);
    } else {
      const bool loads = probe.step.access.kind == AccessKind::read;
      term(Probe::global, loads ? load_requests : store_requests);
      term(Probe::sectors, loads ? load_sectors : store_sectors);
      term(Probe::excess, excess_sectors);
      term(Probe::shared, shared_requests);
      term(Probe::conflicts, bank_conflicts);
      term(Probe::local_bytes, loads ? local_load_bytes : local_store_bytes);
    }
  }

  std::vector<CounterTerms::Term> terms;

 private:
  /// The innermost line that is the user's, else the outermost. With no source lines, the PTX line
  /// of `leader`.
  [[nodiscard]] CountedLine line_of(const ir::Instruction& instruction,
                                    const ir::Instruction& leader) const {
    const ir::Program::Location& where = program_.locations[instruction.location];
    CountedLine line{{}, program_.locations[leader.location].ptx_line};
    unsigned depth = 0;
    for (std::uint32_t at = where.source; at != 0 && depth++ < deepest_inlining;
         at = program_.source_nodes[at].inlined_at) {
      const ir::Program::SourceNode& node = program_.source_nodes[at];
      const SourceFile& file = files_.find(where.unit, node.file);
      if (!file.path.empty()) line = {file.path, node.line};
      if (file.kind != SourceFile::Kind::toolkits) break;
    }
    return line;
  }

  void add_instructions(const Probe& probe) {
    std::map<CountedLine, std::uint32_t> lengths;
    for (const ir::Instruction& instruction : probe.code) {
      if (instruction.is_first) ++lengths[line_of(instruction, probe.code.front())];
    }
    for (const auto& [line, length] : lengths) {
      add(probe.slot + Probe::warps, length, line, Counter::instructions);
      add(probe.slot + Probe::threads, length, line, Counter::thread_instructions);
    }
  }

  void add(std::uint32_t slot, std::uint32_t factor, const CountedLine& line, Counter counter) {
    Tally*& tally = tallies_[{line.first.data(), line.second, counter}];
    if (tally == nullptr) tally = counter_tally(kernel_, line, counter);
    terms.push_back({slot, factor, tally});
  }

  const Program& program_;
  std::string_view kernel_;
  const SourceFiles& files_;
  std::map<std::tuple<const void*, std::uint32_t, Counter>, Tally*> tallies_;
};

}  // namespace

CounterTerms::CounterTerms(const Program& program, std::string_view kernel,
                           std::span<const std::uint32_t> functions, const SourceFiles& files)
    : launches_{counter_tally(kernel, {}, Counter::launches)} {
  TermFinder finder{program, kernel, files};
  for (const std::uint32_t function : functions) {
    for (const Probe& probe : program.probes->of(function)) finder.add(probe);
  }
  terms_ = std::move(finder.terms);
}

void CounterTerms::record(std::span<const std::uint64_t> slots) const {
  launches_->add(1);
  for (const auto& [slot, factor, tally] : terms_) {
    if (slots[slot] != 0) tally->add(slots[slot] * factor);
  }
}

}  // namespace cujit::sim::count
