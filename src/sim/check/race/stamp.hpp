#pragma once

// The race check numbers warps and threads through their whole cluster. A block that is launched
// without clusters is a cluster of one.

#include <cstdint>

#include "sim/exec/run/grid.hpp"

namespace cujit::sim::check {

/// One thread's access.
struct Stamp {
  enum Flag : std::uint8_t {
    reads = 1,
    writes = 2,
    is_strong = 4,  ///< Atomic or volatile.
    is_volatile = 8,
    in_block = 16,  ///< Its scope.
    in_cluster = 32,
    is_data = 64,   ///< Strong, but it gives its thread nothing to decide by.
    listens = 128,  ///< It may be how its thread learns that volatile data is ready.
  };
  /// In place of a size: any part of a line, all by one thread.
  static constexpr std::uint8_t asynchronous = 128;

  std::uint32_t cluster;
  std::uint16_t thread;
  std::uint8_t flags;  ///< 0 for no access.
  std::uint8_t size;
  std::uint32_t time;
  std::uint32_t location;

  [[nodiscard]] unsigned warp() const { return thread / warp_size; }
  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_narrow() const { return (flags & (in_block | in_cluster)) != 0; }
};

/// The times before which all of a warp's accesses are known, and all its reads.
struct Seen {
  std::uint32_t all = 0;
  std::uint32_t reads = 0;
};

/// What all the lanes of an access follow.
struct Horizon {
  std::uint32_t barrier = 0;
  std::uint32_t warp_sync = 0;
  const Seen* seen = nullptr;  ///< By warp, if there is more to it.

  /// Whether all that the warp of `old` did then comes before `now`, which is by one of the lanes.
  [[nodiscard]] bool orders_warp(const Stamp& old, const Stamp& now) const {
    if (old.cluster != now.cluster) return false;
    if (old.time < barrier || (old.time < warp_sync && old.warp() == now.warp())) return true;
    return seen != nullptr &&
           old.time < (old.has(Stamp::writes) ? seen[old.warp()].all : seen[old.warp()].reads);
  }
  [[nodiscard]] bool orders(const Stamp& old, const Stamp& now) const {
    return (old.cluster == now.cluster && old.thread == now.thread) || orders_warp(old, now);
  }
};

/// How a launch's blocks make up clusters.
class ClusterShape {
 public:
  struct Place {
    std::uint32_t cluster = 0;
    unsigned rank = 0;
  };

  explicit ClusterShape(const Launch& launch)
      : blocks{static_cast<unsigned>(launch.cluster.volume())},
        block_warps{static_cast<unsigned>(align_up(launch.block.volume(), warp_size) / warp_size)},
        grid_{launch.grid},
        size_{launch.cluster},
        clusters_{grid_.x / size_.x, grid_.y / size_.y, grid_.z / size_.z} {}

  [[nodiscard]] Place place_of(std::uint64_t block) const {
    if (blocks == 1) return {static_cast<std::uint32_t>(block), 0};
    const Dim3 at = position_in(grid_, block);
    return {
        static_cast<std::uint32_t>(
            index_in(clusters_, {at.x / size_.x, at.y / size_.y, at.z / size_.z})),
        static_cast<unsigned>(index_in(size_, {at.x % size_.x, at.y % size_.y, at.z % size_.z}))};
  }
  [[nodiscard]] unsigned rank_of(const Stamp& stamp) const { return stamp.warp() / block_warps; }
  [[nodiscard]] std::uint64_t block_of(const Stamp& stamp) const {
    const Dim3 cluster = position_in(clusters_, stamp.cluster);
    const Dim3 within = position_in(size_, rank_of(stamp));
    return index_in(grid_, {cluster.x * size_.x + within.x, cluster.y * size_.y + within.y,
                            cluster.z * size_.z + within.z});
  }
  [[nodiscard]] unsigned warps() const { return blocks * block_warps; }

  const unsigned blocks;
  const unsigned block_warps;

 private:
  static std::uint64_t index_in(const Dim3& sizes, const Dim3& at) {
    return at.x + sizes.x * (at.y + std::uint64_t{sizes.y} * at.z);
  }

  Dim3 grid_;
  Dim3 size_;
  Dim3 clusters_;
};

}  // namespace cujit::sim::check
