#include "sim/count/function_coverage.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "sim/exec/probes.hpp"
#include "sim/report/count_records.hpp"
#include "sim/report/output.hpp"

namespace cujit::sim::count {
namespace {

using Item = FunctionCoverage::Item;
using Node = ir::Program::SourceNode;
using std::to_string;
using std::uint32_t;

class ItemFinder {
 public:
  ItemFinder(const Program& program, std::size_t function, const SourceFiles& files)
      : program_{program}, function_{program.functions[function]}, files_{files} {
    const std::span<const Probe> probes = program.probes->of(function);
    for (const Probe& probe : probes) {
      if (probe.kind == Probe::Kind::reach) add_lines(probe);
      if (probe.kind == Probe::Kind::branch) add_branch(probe);
      if (probe.kind == Probe::Kind::cases) add_cases(probe);
    }
    for (auto& [key, slots] : lines_) {
      const auto [copy, file, line] = key;
      add(Ledger::Kind::line_hits, {files_.find(unit_, file).path, to_string(line)}, slots);
    }
    for (auto& [key, body] : bodies_) {
      const auto [copy, symbol] = key;
      if (copy == 0) body.slots = {probes.front().slot + Probe::threads};
      // Triton gives all that it inlines the name of the kernel.
      if (copy == 0 || symbol != function_.name) add_function(symbol, body);
    }
    if (function_.is_kernel && !has_lines_) {
      tally_of(Ledger::Kind::lineless_kernel, count_key({function_.name})).add(0);
    }
  }

  std::vector<Item> take() && { return std::move(items_); }

 private:
  /// The function itself, or one copy of a function that was inlined into it.
  struct Body {
    const SourceFile* file = nullptr;
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    std::vector<uint32_t> slots;
  };

  /// A line that is inlined in many places has a copy for each. The function's own are copy 0.
  struct Step {
    const Node* node;
    uint32_t copy;
  };

  /// Its source lines, outermost first. None for code that the compiler made up, but for a
  /// `brx.idx`: that follows the test of its range, which has the line of the `switch`.
  std::vector<Step> steps_to(const ir::Instruction& instruction) {
    const ir::Program::Location& where = program_.locations[instruction.location];
    std::vector<Step> steps;
    unit_ = where.unit;
    has_lines_ |= where.source != 0;
    const bool has_line = !where.is_guessed || instruction.has(ir::dispatches);
    for (uint32_t at = has_line ? where.source : 0; at != 0 && steps.size() < deepest_inlining;
         at = program_.source_nodes[at].inlined_at) {
      steps.push_back({&program_.source_nodes[at], 0});
    }
    std::ranges::reverse(steps);
    for (std::size_t i = 1; i < steps.size(); ++i) {
      const Node& call = *steps[i - 1].node;
      const std::tuple key{steps[i - 1].copy, call.file, call.line, call.column};
      steps[i].copy = copies_.emplace(key, copies_.size() + 1).first->second;
    }
    return steps;
  }

  [[nodiscard]] std::string_view inlined_name(const Node& node) const {
    const std::string& strings = program_.units[unit_].strings;
    return node.function < strings.size() ? strings.c_str() + node.function : "";
  }

  bool is_shown(const Node& node) {
    const SourceFile& file = files_.find(unit_, node.file);
    if (file.kind == SourceFile::Kind::textless && textless_.insert(node.file).second) {
      tally_of(Ledger::Kind::textless_file, count_key({file.path})).add(0);
    }
    return file.kind == SourceFile::Kind::users;
  }

  static void note(std::vector<uint32_t>& slots, uint32_t slot) {
    if (slots.empty() || slots.back() != slot) slots.push_back(slot);
  }

  void add_lines(const Probe& probe) {
    uint32_t done = 0;
    for (const ir::Instruction& instruction : probe.code) {
      const ir::Program::Location& where = program_.locations[instruction.location];
      if (!instruction.is_first || std::exchange(done, where.source) == where.source) continue;
      for (const auto [node, copy] : steps_to(instruction)) {
        if (!is_shown(*node)) continue;
        note(lines_[{copy, node->file, node->line}], probe.slot + Probe::threads);
        Body& body =
            bodies_[{copy, copy == 0 ? std::string_view{function_.name} : inlined_name(*node)}];
        const SourceFile* const file = &files_.find(unit_, node->file);
        if (body.file == nullptr) body.file = file;
        if (body.file != file) continue;
        body.first = std::min(body.first, node->line);
        body.last = std::max(body.last, node->line);
        note(body.slots, probe.slot + Probe::threads);
      }
    }
  }

  /// Where the source goes on in a block, as seen from `copy`.
  std::pair<uint32_t, uint32_t> start_of(uint32_t block, uint32_t copy) {
    constexpr unsigned most_hops = 4;
    for (unsigned hop = 0; hop < most_hops && block != ir::no_block; ++hop) {
      const ir::Block& next = function_.blocks[block];
      for (const ir::Instruction& instruction : next.code) {
        // An unconditional jump has the line of the branch before it.
        if (!instruction.is_first || instruction.opcode == ir::Opcode::nothing) continue;
        const std::vector<Step> steps = steps_to(instruction);
        const auto own = std::ranges::find(steps, copy, &Step::copy);
        if (own != steps.end()) return {own->node->line, own->node->column};
        if (!steps.empty()) return {UINT32_MAX, 0};
      }
      block = next.next != ir::no_block ? next.next : next.taken;
    }
    return {UINT32_MAX, 0};
  }

  void add_branch(const Probe& probe) {
    const std::vector<Step> steps = steps_to(probe.code.front());
    if (steps.empty() || !is_shown(*steps.back().node)) return;
    const auto [node, copy] = steps.back();
    const uint32_t arm = 2 * branches_[{copy, node->file, node->line, node->column}]++;
    // The compiler may turn a condition either way, so arms go in the order of the source.
    const ir::Block& block = function_.blocks[probe.block];
    const uint32_t taken = start_of(block.taken, copy) < start_of(block.next, copy) ? 0 : 1;
    add_arm(*node, arm + taken, probe.slot + Probe::taken);
    add_arm(*node, arm + 1 - taken, probe.slot + Probe::passed);
  }

  void add_cases(const Probe& probe) {
    const std::vector<Step> steps = steps_to(probe.code.front());
    if (steps.empty() || !is_shown(*steps.back().node)) return;
    const auto [node, copy] = steps.back();
    const uint32_t arms = probe.step.detail<ir::Cases>().arm_count;
    uint32_t& pairs = branches_[{copy, node->file, node->line, node->column}];
    for (uint32_t arm = 0; arm < arms; ++arm)
      add_arm(*node, 2 * pairs + arm, probe.slot + Probe::first_arm + arm);
    pairs += (arms + 1) / 2;
  }

  void add_arm(const Node& node, uint32_t arm, uint32_t slot) {
    add(Ledger::Kind::branch_hits,
        {files_.find(unit_, node.file).path, to_string(node.line), to_string(node.column),
         to_string(arm)},
        {slot});
  }

  void add_function(std::string_view symbol, const Body& body) {
    if (symbol.empty()) return;
    auto [name, is_new] = names_.try_emplace(symbol);
    if (is_new) name->second = plain_name(symbol);
    // A tracefile's names end at a comma or a line break.
    std::ranges::replace_if(
        name->second, [](char c) { return c == ',' || static_cast<unsigned char>(c) < ' '; }, '_');
    add(Ledger::Kind::function_hits,
        {body.file->path, name->second, to_string(body.first), to_string(body.last)}, body.slots);
    items_.back().is_entered = true;
  }

  void add(Ledger::Kind kind, std::initializer_list<std::string_view> fields,
           std::vector<uint32_t> slots) {
    items_.push_back({&tally_of(kind, count_key(fields)), std::move(slots)});
    items_.back().tally->add(0);
  }

  /// A copy, a file, a line and a column.
  using Position = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>;

  const Program& program_;
  const ir::Function& function_;
  const SourceFiles& files_;
  uint32_t unit_ = 0;
  bool has_lines_ = false;
  std::map<Position, uint32_t> copies_;    // By the call.
  std::map<Position, uint32_t> branches_;  // How many there are so far.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, std::vector<uint32_t>> lines_;
  std::map<std::pair<uint32_t, std::string_view>, Body> bodies_;
  std::map<std::string_view, std::string> names_;
  std::set<uint32_t> textless_;
  std::vector<Item> items_;
};

}  // namespace

FunctionCoverage::FunctionCoverage(const Program& program, std::size_t function,
                                   const SourceFiles& files)
    : items_{ItemFinder{program, function, files}.take()} {}

void FunctionCoverage::record(std::span<const std::uint64_t> slots) const {
  for (const Item& item : items_) {
    std::uint64_t hits = 0;
    for (const std::uint32_t slot : item.slots) {
      hits = std::max(hits, slots[slot]);
      if (item.is_entered && hits != 0) break;
    }
    if (hits != 0) item.tally->add(hits);
  }
}

}  // namespace cujit::sim::count
