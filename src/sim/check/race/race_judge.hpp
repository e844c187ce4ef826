#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "sim/check/kernel/access_roles.hpp"
#include "sim/check/kernel/first_guesses.hpp"
#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/race/cluster_order.hpp"
#include "sim/check/race/race_shadow.hpp"
#include "sim/check/race/volatile_data.hpp"
#include "sim/check/regions.hpp"

namespace cujit::sim::check {

/// The last few stores of a launch that only repeated another thread's value. A thread that made
/// one may read the value back, whoever stored it last.
class Repeats {
 public:
  void add(const Stamp& store, std::uint64_t address);
  [[nodiscard]] bool has(const Stamp& thread, std::uint64_t address) const;

 private:
  struct Entry {
    std::uint64_t address = 0;
    std::uint32_t cluster = 0;
    unsigned warp = 0;
    LaneMask lanes = 0;
  };

  std::array<Entry, 256> entries_{};
  std::size_t next_ = 0;
};

/// What the race check keeps for a whole launch.
struct LaunchRaces {
  LaunchRaces(const LaunchView& of, LaunchFindings& found, const AccessRoles& known,
              bool same_values)
      : view{of},
        findings{found},
        roles{known},
        reports_same_values{same_values},
        shape{of.launch()} {}

  /// `is_running` if the stamp is of the instruction that is being observed.
  [[nodiscard]] Party party(const Stamp& stamp, bool is_running = false) const;
  [[nodiscard]] Party party(std::string action, const Stamp& stamp, bool is_running = false) const;
  /// How far a scope must reach to hold both, as `ClusterOrder::reach_of` counts.
  [[nodiscard]] unsigned distance(const Stamp& a, const Stamp& b) const {
    return a.cluster != b.cluster ? 2 : shape.rank_of(a) != shape.rank_of(b) ? 1 : 0;
  }

  const LaunchView& view;
  LaunchFindings& findings;
  const AccessRoles& roles;
  const bool reports_same_values;
  const ClusterShape shape;
  Repeats repeats;
  FirstGuesses guesses;
  Flags flags;
  VolatileWords global_words;
  /// By cluster: its last fence of a narrow scope, if a flag was set after it.
  std::unordered_map<std::uint32_t, Stamp> narrow_fences;
};

/// Decides the doubtful cases of one access, and reports its races.
class AccessJudge final : public RaceJudge {
 public:
  /// `owner` is the rank of the block whose shared memory it is.
  AccessJudge(LaunchRaces& launch, const ClusterOrder& order, VolatileData& volatiles,
              LaneMask lanes, const Access& access, unsigned owner, std::span<const Label> labels)
      : launch_{launch},
        order_{order},
        volatiles_{volatiles},
        lanes_{lanes},
        access_{access},
        owner_{owner},
        labels_{labels} {}

  bool are_unordered(const Stamp& old, const Stamp& now) override {
    return !order_.orders(old, now);
  }
  bool do_strong_race(const Stamp& old, const Stamp& now, std::uint64_t address) override;
  bool is_harmless(const Stamp& old, const Stamp& now) override;
  void race(const Stamp& old, const Stamp& now, std::uint64_t address) override;

 private:
  [[nodiscard]] bool reaches(const Stamp& scoped, const Stamp& other) const;
  void report(Check check, const char* summary, const Stamp& old, const Stamp& now,
              std::uint64_t address, const Stamp* fence = nullptr);

  LaunchRaces& launch_;
  const ClusterOrder& order_;
  VolatileData& volatiles_;
  LaneMask lanes_;
  const Access& access_;
  unsigned owner_;
  std::span<const Label> labels_;
};

}  // namespace cujit::sim::check
