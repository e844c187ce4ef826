#include "sim/check/race/thread_clock.hpp"

#include <array>
#include <bit>

namespace cujit::sim::check {

/// Its keys agree with `prefix` above `bit`, and go to a child by `bit`. A leaf has no bit.
struct ThreadClock::Node {
  Key prefix = 0;
  Key bit = 0;
  std::uint32_t time = 0;
  std::array<Tree, 2> children{};

  [[nodiscard]] bool spans(Key key) const { return (key ^ prefix) < (bit != 0 ? 2 * bit : 1); }
  [[nodiscard]] unsigned side_of(Key key) const { return (key & bit) != 0 ? 1 : 0; }
};

std::uint32_t ThreadClock::time_of(Key key) const {
  const Node* node = root_.get();
  if (node == nullptr) return 0;
  while (node->bit != 0) node = node->children[node->side_of(key)].get();
  return node->prefix == key ? node->time : 0;
}

/// Gives `a` or `b` itself where that holds all of the other.
ThreadClock::Tree ThreadClock::merge(const Tree& a, const Tree& b) {
  if (a == b || !b) return a;
  if (!a) return b;
  if (a->bit < b->bit) return merge(b, a);
  Node node = {a->prefix, a->bit};
  if (!a->spans(b->prefix)) {
    node.bit = std::bit_floor(a->prefix ^ b->prefix);
    node.children[node.side_of(a->prefix)] = a;
    node.children[node.side_of(b->prefix)] = b;
  } else if (a->bit == 0) {
    return a->time >= b->time ? a : b;
  } else if (a->bit == b->bit) {
    node.children = {merge(a->children[0], b->children[0]), merge(a->children[1], b->children[1])};
  } else {
    node.children = a->children;
    Tree& child = node.children[a->side_of(b->prefix)];
    child = merge(child, b);
  }
  if (node.children == a->children) return a;
  return node.children == b->children ? b : std::make_shared<const Node>(std::move(node));
}

void ThreadClock::add(Key key, std::uint32_t time) {
  if (time <= time_of(key)) return;
  root_ = merge(root_, std::make_shared<const Node>(Node{key, 0, time}));
  owner_ = 0;
}

void ThreadClock::join(const ThreadClock& other) {
  if (other.is_empty()) return;
  if (owner_ != 0 && owner_ == other.owner_) {
    if (other.version_ > version_) *this = other;
    return;
  }
  Tree merged = merge(other.root_, root_);
  if (merged == other.root_) {
    *this = other;
  } else if (merged != root_) {
    root_ = std::move(merged);
    owner_ = 0;
  }
}

}  // namespace cujit::sim::check
