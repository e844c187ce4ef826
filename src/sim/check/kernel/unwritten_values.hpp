#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/regions.hpp"
#include "sim/exec/lanewise.hpp"

namespace cujit::sim::check {

/// Follows what one block loads from memory that nothing wrote. Programs and compilers load such
/// values only to drop them, so a load is reported once its value leaves the block or decides
/// anything.
class UnwrittenValues {
 public:
  UnwrittenValues(const LaunchView& view, LaunchFindings& findings)
      : view_{view}, findings_{findings} {}

  /// `labels` must outlive this.
  void read(const Site& site, const Access& access, LaneMask lanes, std::span<const Label> labels);
  /// One that is reported at once.
  void report(const Site& site, AccessKind kind, unsigned size, unsigned lane,
              std::uint64_t address, std::span<const Label> labels);

  /// Whether the two that follow have anything to do.
  [[nodiscard]] bool is_following() const { return !loads_.empty(); }
  /// Any access by the block, before `read`.
  void access(const Site& site, const Access& access);
  /// Its shared memory is accessed by something that this cannot follow.
  void escape(AccessKind kind, std::uint64_t address, std::uint64_t bytes);

  /// As the observer's. Gives whether the warp still holds any such value.
  bool step(const Site& site, const Instruction& instruction, const Lanes& lanes);
  void shuffle(const Site& site, const std::uint32_t* origins);

 private:
  /// One lane's latest such load at one place.
  struct Load {
    Site site;
    unsigned size = 0;
    std::uint64_t address = 0;
    std::span<const Label> labels;
    std::vector<std::uint32_t> calls;
    bool is_reported = false;
  };
  /// By lane, the load that a value comes from, or null.
  using Causes = std::array<Load*, warp_size>;
  struct Warp {
    std::map<std::pair<const void*, std::uint32_t>, Causes> registers;  ///< By frame and index.
    Causes offered{};                                                   ///< To a shuffle.
  };

  void report(Load& load, AccessKind kind = AccessKind::read);
  /// A warp runs slowly for as long as it holds any.
  void forget_dead(Warp& warp, const Instruction& next, LaneMask lanes) const;
  void use(const Causes& causes, LaneMask lanes);
  [[nodiscard]] const Causes* causes_of(const Warp& warp, const ir::Value& value) const;
  void assign(Warp& warp, std::span<const ir::Value> results, const Causes& causes, LaneMask lanes);
  [[nodiscard]] Causes combine(const Warp& warp, const Instruction& instruction,
                               const Lanes& lanes) const;

  const LaunchView& view_;
  LaunchFindings& findings_;
  std::map<std::pair<std::uint32_t, unsigned>, Load> loads_;  ///< By location and thread.
  std::map<unsigned, Warp> warps_;
  /// The bytes of shared and local memory that such values were stored to.
  std::map<std::uint64_t, Load*> stored_;
};

}  // namespace cujit::sim::check
