// Blocks go in topological order with each loop contiguous, and a loop's back edges all leave from
// its end. So lanes that leave a loop wait for the rest, and those in it start each round together.

#include <algorithm>
#include <array>
#include <span>

#include "sim/ir/passes/passes.hpp"

namespace cujit::sim::ir {
namespace {

/// Loops nested deeper are left unordered, which bounds the time and loses only convergence.
constexpr unsigned deepest_loop = 24;

struct BasicBlock {
  std::uint32_t location = 0;
  std::array<std::uint32_t, 2> edges{no_block, no_block};  ///< Taken, and next.

  // The state of the search for loops.
  std::uint32_t region = 0;
  std::uint32_t number = no_block;
  std::uint32_t low = 0;
  bool is_open = false;
};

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
      return id != no_block && blocks_[id].region == region;
    };
    const auto enter = [&](std::uint32_t id) {
      blocks_[id].number = blocks_[id].low = next_number++;
      blocks_[id].is_open = true;
      open.push_back(id);
      path.emplace_back(id, 0);
    };
    for (const std::uint32_t root : roots) {
      if (inside(root) && blocks_[root].number == no_block) enter(root);
      while (!path.empty()) {
        const auto [id, edge] = path.back();
        BasicBlock& block = blocks_[id];
        if (edge < block.edges.size()) {
          const std::uint32_t to = block.edges[edge];
          if (inside(to) && blocks_[to].number == no_block) {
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
      blocks_[id].number = no_block;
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
    blocks_.push_back({blocks_[header].location, {no_block, header}, no_block});
    order_.push_back(latch);
  }

  std::vector<BasicBlock>& blocks_;
  std::vector<std::uint32_t> order_;
  std::uint32_t regions_ = 0;
};

}  // namespace

void order_blocks(Function& function) {
  std::vector<BasicBlock> graph;
  graph.reserve(function.blocks.size());
  for (const Block& block : function.blocks) {
    graph.push_back({block.location, {block.taken, block.next}});
  }
  const std::vector<std::uint32_t> order = Orderer{graph}.run();
  std::vector<std::uint32_t> places(graph.size());
  for (std::uint32_t place = 0; const std::uint32_t id : order) places[id] = place++;
  const auto place_of = [&](std::uint32_t id) { return id == no_block ? id : places[id]; };

  function.blocks.resize(graph.size());
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const std::uint32_t id : order) {
    blocks.push_back({std::move(function.blocks[id].code), place_of(graph[id].edges[0]),
                      place_of(graph[id].edges[1]), graph[id].location});
  }
  function.blocks = std::move(blocks);
}

}  // namespace cujit::sim::ir
