#include "sim/check/work_clock.hpp"

#include <algorithm>

namespace cujit::sim::check {
namespace {

std::atomic<std::uint64_t> last_clock_node = 0;

}  // namespace

WorkClock::Node::Node() : serial{++last_clock_node} {}

void WorkClock::grow() {
  ++height_;
  if (!root_) return;
  auto top = std::make_shared<Branch>();
  top->children[0] = std::move(root_);
  root_ = std::move(top);
}

WorkClock::Link WorkClock::with(const Link& node, unsigned level, Moment moment) {
  const unsigned index = digit(moment.chain, level);
  if (level == 0) {
    auto leaf = std::make_shared<Leaf>();
    if (node) leaf->ticks = static_cast<const Leaf&>(*node).ticks;
    leaf->ticks[index] = moment.tick;
    return leaf;
  }
  auto branch = std::make_shared<Branch>();
  if (node) branch->children = static_cast<const Branch&>(*node).children;
  branch->children[index] = with(branch->children[index], level - 1, moment);
  return branch;
}

WorkClock::Link WorkClock::joined(const Link& a, const Link& b, unsigned level) {
  if (!b || a == b || (a && a->covers == b->serial)) return a;
  if (!a || b->covers == a->serial) return b;
  const auto share = [&]<class Kind, class Parts>(Parts Kind::* member, const auto& join) -> Link {
    const Parts& of_a = static_cast<const Kind&>(*a).*member;
    const Parts& of_b = static_cast<const Kind&>(*b).*member;
    Parts parts;
    std::ranges::transform(of_a, of_b, parts.begin(), join);
    if (parts == of_b && parts != of_a) {
      b->covers = a->serial;
      return b;
    }
    Link result = a;
    if (parts != of_a) {
      auto made = std::make_shared<Kind>();
      (*made).*member = std::move(parts);
      result = std::move(made);
    }
    result->covers = b->serial;
    return result;
  };
  if (level == 0) return share(&Leaf::ticks, std::ranges::max);
  return share(&Branch::children,
               [&](const Link& x, const Link& y) { return joined(x, y, level - 1); });
}

void WorkClock::add(Moment moment) {
  if (follows(moment)) return;
  while (!is_within(moment.chain)) grow();
  root_ = with(root_, height_, moment);
}

void WorkClock::join(const WorkClock& other) {
  if (!other.root_) return;
  WorkClock raised = other;
  while (raised.height_ < height_) raised.grow();
  while (height_ < raised.height_) grow();
  root_ = joined(root_, raised.root_, height_);
}

}  // namespace cujit::sim::check
