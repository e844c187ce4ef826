// Blocks go in topological order with each loop contiguous, and a loop's back edges all leave from
// its end. So lanes that leave a loop wait for the rest, and those in it start each round together.

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "sim/exec/decode/draft.hpp"
#include "sim/exec/instructions/control.hpp"

namespace cujit::sim {
namespace {

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
/// Loops nested deeper are left unordered, which bounds the time and loses only convergence.
constexpr unsigned deepest_loop = 24;

struct BasicBlock {
  enum Edge : std::uint8_t { taken, falls_to };

  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::array<std::uint32_t, 2> edges{none, none};

  // The state of the search for loops.
  std::uint32_t region = 0;
  std::uint32_t number = none;
  std::uint32_t low = 0;
  bool is_open = false;
};

std::vector<BasicBlock> cut_into_blocks(const Draft& draft) {
  const auto count = static_cast<std::uint32_t>(draft.steps.size());
  std::vector<bool> is_target(count);
  for (const Step& step : draft.steps) {
    if (step.flow == Step::Flow::jump) is_target[draft.labels[step.label]] = true;
  }
  std::vector<BasicBlock> blocks;
  std::vector<std::uint32_t> block_of(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (i == 0 || is_target[i] || draft.steps[i - 1].flow != Step::Flow::next) {
      blocks.emplace_back().begin = i;
    }
    blocks.back().end = i + 1;
    block_of[i] = static_cast<std::uint32_t>(blocks.size() - 1);
  }
  for (BasicBlock& block : blocks) {
    const Step& last = draft.steps[block.end - 1];
    const bool is_guarded = last.instruction.guard != always;
    if (last.flow == Step::Flow::next || is_guarded) {
      block.edges[BasicBlock::falls_to] = block_of[block.end];
    }
    if (last.flow == Step::Flow::jump) {
      block.edges[is_guarded ? BasicBlock::taken : BasicBlock::falls_to] =
          block_of[draft.labels[last.label]];
      // It comes back below, unless its target turns out to be next.
      if (!is_guarded) --block.end;
    }
  }
  return blocks;
}

class Orderer {
 public:
  explicit Orderer(std::vector<BasicBlock>& blocks) : blocks_{blocks} {}

  std::vector<std::uint32_t> run() && {
    order(std::array{0U}, 0, 0);
    return std::move(order_);
  }

 private:
  using Component = std::vector<std::uint32_t>;  // The block where the search entered is first.

  /// Tarjan's strongly connected components of `region`, in topological order.
  std::vector<Component> components(std::span<const std::uint32_t> roots, std::uint32_t region) {
    std::vector<Component> found;
    std::vector<std::uint32_t> open;
    std::vector<std::pair<std::uint32_t, unsigned>> path;
    std::uint32_t next_number = 0;
    const auto inside = [&](std::uint32_t id) {
      return id != none && blocks_[id].region == region;
    };
    const auto enter = [&](std::uint32_t id) {
      blocks_[id].number = blocks_[id].low = next_number++;
      blocks_[id].is_open = true;
      open.push_back(id);
      path.emplace_back(id, 0);
    };
    for (const std::uint32_t root : roots) {
      if (inside(root) && blocks_[root].number == none) enter(root);
      while (!path.empty()) {
        const auto [id, edge] = path.back();
        BasicBlock& block = blocks_[id];
        if (edge < block.edges.size()) {
          const std::uint32_t to = block.edges[edge];
          if (inside(to) && blocks_[to].number == none) {
            enter(to);
            continue;
          }
          if (inside(to) && blocks_[to].is_open) block.low = std::min(block.low, blocks_[to].low);
          ++path.back().second;
          continue;
        }
        path.pop_back();
        if (block.low != block.number) continue;
        const auto first = std::find(open.rbegin(), open.rend(), id).base() - 1;
        for (const std::uint32_t member : found.emplace_back(first, open.end())) {
          blocks_[member].is_open = false;
        }
        open.erase(first, open.end());
      }
    }
    std::reverse(found.begin(), found.end());
    return found;
  }

  /// Appends the blocks of `region`. True if the last of them is in no loop of that region.
  bool order(std::span<const std::uint32_t> roots, std::uint32_t region, unsigned depth) {
    const std::vector<Component> found = components(roots, region);
    for (const Component& component : found) {
      if (component.size() == 1 || depth == deepest_loop) {
        order_.insert(order_.end(), component.begin(), component.end());
      } else {
        order_loop(component, depth);
      }
    }
    const std::uint32_t last = order_.back();
    return found.back().size() == 1 && std::ranges::count(blocks_[last].edges, last) == 0;
  }

  void order_loop(const Component& loop, unsigned depth) {
    const std::uint32_t header = loop.front();
    const std::uint32_t region = ++regions_;
    for (const std::uint32_t id : std::span{loop}.subspan(1)) {
      blocks_[id].region = region;
      blocks_[id].number = none;
    }
    const std::size_t first = order_.size();
    order_.push_back(header);
    const std::array roots = blocks_[header].edges;
    const bool ends_plainly = order(roots, region, depth + 1);

    const std::span body = std::span{order_}.subspan(first);
    const auto goes_back = [&](std::uint32_t id) {
      return std::ranges::count(blocks_[id].edges, header) != 0;
    };
    if (ends_plainly && std::none_of(body.begin(), body.end() - 1, goes_back)) return;
    const auto latch = static_cast<std::uint32_t>(blocks_.size());
    for (const std::uint32_t id : body) std::ranges::replace(blocks_[id].edges, header, latch);
    const std::uint32_t near = blocks_[header].begin;
    blocks_.push_back({.begin = near, .end = near, .edges = {none, header}, .region = none});
    order_.push_back(latch);
  }

  std::vector<BasicBlock>& blocks_;
  std::vector<std::uint32_t> order_;
  std::uint32_t regions_ = 0;
};

}  // namespace

void lay_out(Draft& draft) {
  std::vector<BasicBlock> blocks = cut_into_blocks(draft);
  const std::vector<std::uint32_t> order = Orderer{blocks}.run();

  std::vector<Step> steps;
  steps.reserve(draft.steps.size());
  std::vector<std::int64_t> address(blocks.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const BasicBlock& block = blocks[order[i]];
    const std::uint32_t next = i + 1 < order.size() ? order[i + 1] : none;
    address[order[i]] = std::ssize(steps);
    steps.insert(steps.end(), draft.steps.begin() + block.begin, draft.steps.begin() + block.end);

    auto [taken, falls_to] = block.edges;
    if (taken != none) {
      if (taken == next) {
        std::swap(taken, falls_to);
        steps.back().instruction.guard = steps.back().instruction.guard.negated();
      }
      steps.back().label = taken;
    }
    if (falls_to != none && falls_to != next) {
      const Step& near = draft.steps[block.end == block.begin ? block.begin : block.end - 1];
      Step& jump = steps.emplace_back();
      jump.instruction.handler = branch;
      jump.instruction.guard = always;
      jump.instruction.location = near.instruction.location;
      jump.flow = Step::Flow::jump;
      jump.label = falls_to;
    }
  }
  for (std::int64_t i = 0; Step& step : steps) {
    if (step.flow == Step::Flow::jump) step.instruction.offset = address[step.label] - i;
    ++i;
  }
  draft.steps = std::move(steps);
}

}  // namespace cujit::sim
