#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

namespace cujit::sim::check {

/// A task's place in a chain of tasks that each follow the last. Tick 0 is before everything.
struct Moment {
  std::uint32_t chain = 0;
  std::uint32_t tick = 0;
};

/// A vector clock over chains. There are about as many as there were tasks with no order between
/// them at one time, which may be many thousands. So it is a tree whose nodes never change and are
/// shared: a copy is free, and a join costs as much as the clocks differ.
class WorkClock {
 public:
  [[nodiscard]] bool follows(Moment moment) const {
    const Node* node = is_within(moment.chain) ? root_.get() : nullptr;
    for (unsigned level = height_; level != 0 && node != nullptr; --level)
      node = static_cast<const Branch*>(node)->children[digit(moment.chain, level)].get();
    return moment.tick <=
           (node != nullptr ? static_cast<const Leaf*>(node)->ticks[digit(moment.chain, 0)] : 0);
  }
  void add(Moment moment);
  void join(const WorkClock& other);

 private:
  static constexpr unsigned digit_bits = 3;
  static constexpr unsigned fan = 1U << digit_bits;

  struct Node {
    Node();

    const std::uint64_t serial;
    /// The serial of some node that this one is known not to be behind.
    mutable std::atomic<std::uint64_t> covers = 0;
  };
  using Link = std::shared_ptr<const Node>;
  struct Leaf : Node {
    std::array<std::uint32_t, fan> ticks{};
  };
  struct Branch : Node {
    std::array<Link, fan> children;
  };

  static unsigned digit(std::uint32_t chain, unsigned level) {
    return chain >> (digit_bits * level) & (fan - 1);
  }
  [[nodiscard]] bool is_within(std::uint64_t chain) const {
    return chain >> (digit_bits * (height_ + 1)) == 0;
  }
  void grow();
  static Link with(const Link& node, unsigned level, Moment moment);
  static Link joined(const Link& a, const Link& b, unsigned level);

  Link root_;
  unsigned height_ = 0;
};

}  // namespace cujit::sim::check
