#pragma once

#include <cstdint>
#include <memory>

namespace cujit::sim::check {

/// A vector clock over threads, warps and clusters. It is an immutable trie whose copies share
/// nodes, so that handing on what a million threads have done costs about as much as for one.
class ThreadClock {
 public:
  using Key = std::uint64_t;
  static Key thread_key(std::uint32_t cluster, unsigned thread) {
    return Key{cluster} << 17U | thread;
  }
  static Key warp_key(std::uint32_t cluster, unsigned warp) {
    return thread_key(cluster, 0x10000 + warp);
  }
  static Key cluster_key(std::uint32_t cluster) { return thread_key(cluster, 0x1ffff); }

  [[nodiscard]] bool is_empty() const { return root_ == nullptr; }
  /// All that `key` did before this time is known.
  [[nodiscard]] std::uint32_t time_of(Key key) const;

  void add(Key key, std::uint32_t time);
  void join(const ThreadClock& other);
  /// Marks this as the newest value of `owner`, a clock that only ever grows. Two values of one
  /// owner join in constant time.
  void mark_as(std::uint64_t owner, std::uint64_t version) {
    owner_ = owner;
    version_ = version;
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree merge(const Tree& a, const Tree& b);

  Tree root_;
  std::uint64_t owner_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace cujit::sim::check
