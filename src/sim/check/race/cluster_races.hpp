#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include <map>
#include "sim/check/kernel/access_shape.hpp"
#include "sim/check/race/race_judge.hpp"

namespace cujit::sim::check {

/// The memory that an access is to.
struct Target {
  RaceShadow& shadow;
  std::span<const Label> labels;
  unsigned owner = 0;           ///< For shared memory, its block's rank.
  RaceShadow* aside = nullptr;  ///< As `SharedShadow::aside_for`.
};

/// The `race` check of one cluster.
class ClusterRaces {
 public:
  ClusterRaces(LaunchRaces& launch, std::uint32_t index)
      : order{index, launch.shape, launch.flags},
        launch_{launch},
        index_{index},
        volatiles_{launch.global_words} {}

  /// Before `access`, for all the lanes of a strong one.
  void synchronize(Group group, std::uint32_t location, const Access& access, unsigned owner);
  void access(unsigned warp, std::uint32_t location, const Access& access, Shape shape,
              const Target& target);
  void fence(Group group, std::uint32_t location, Ordering ordering, Scope scope);

  /// The barrier at `address` in the block of rank `owner`.
  ClusterOrder::Phases& phases(unsigned owner, std::uint32_t address) {
    return barrier_at(owner, address).phases;
  }
  void initialize(Group group, std::uint32_t location, unsigned owner, std::uint32_t address);
  /// The same as `phases`, for lanes that have to follow the barrier's initialisation.
  ClusterOrder::Phases& use(Group group, std::uint32_t location, unsigned owner,
                            std::uint32_t address, std::span<const Label> labels);

  /// Judges part of an asynchronous access by a lane of `warp`, which is starting.
  void issue(unsigned warp, std::uint32_t location, const AsyncAccess& access,
             const AsyncAccess::Range& range, const Target& target);
  /// Records it as it ends. `warp` may be an agent.
  void finish(unsigned warp, std::uint32_t location, const AsyncAccess& access,
              const AsyncAccess::Range& range, RaceShadow& shadow);

  /// The lanes have passed `griddepcontrol.wait`. `group` may be of an agent.
  void pass_dependency(Group group);
  /// Whether they follow any that have.
  bool follow_dependency(unsigned warp, LaneMask lanes);

  ClusterOrder order;

 private:
  struct Barrier {
    ClusterOrder::Phases phases;
    Stamp initialization{};
  };

  Barrier& barrier_at(unsigned owner, std::uint32_t address);
  [[nodiscard]] Stamp stamp_of(unsigned thread, std::uint32_t location, unsigned flags,
                               unsigned size) const;
  [[nodiscard]] unsigned scope_flag(Scope scope) const;
  [[nodiscard]] unsigned strong_flags(std::uint32_t location, const Access& access) const;
  void follow_volatiles(Stamp stamp, const Access& access, LaneMask lanes, const Target& target);

  LaunchRaces& launch_;
  std::uint32_t index_;
  VolatileData volatiles_;
  Stamp narrow_fence_{};  ///< The last fence, unless that reached the whole device.
  struct Dependency {
    Stamp first_wait{};
    LaneMask passed = 0;
  };
  std::map<unsigned, Dependency> dependencies_;  ///< By warp.
  std::unordered_map<std::uint64_t, Barrier> barriers_;
  std::pair<std::uint64_t, Barrier*> last_barrier_{UINT64_MAX, nullptr};
};

}  // namespace cujit::sim::check
