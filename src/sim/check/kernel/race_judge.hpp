#pragma once

#include <array>
#include <cstdint>

#include "sim/check/kernel/first_guesses.hpp"
#include "sim/check/kernel/launch_findings.hpp"
#include "sim/check/kernel/race_shadow.hpp"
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
    std::uint32_t block = 0;
    unsigned warp = 0;
    LaneMask lanes = 0;
  };

  std::array<Entry, 256> entries_{};
  std::size_t next_ = 0;
};

/// Of `labels`, which are in order of address, the last that starts at or below `address`.
const Label& label_at(std::span<const Label> labels, std::uint64_t address);

/// Decides the doubtful cases of one access, and reports its races.
class AccessJudge final : public RaceJudge {
 public:
  struct Context {
    const LaunchView& view;
    LaunchFindings& findings;
    Repeats& repeats;
    FirstGuesses& guesses;
    bool reports_same_values;
  };

  AccessJudge(const Context& launch, const BlockOrder& order, const Site& site,
              const Access& access, std::span<const Label> labels)
      : launch_{launch}, order_{order}, site_{site}, access_{access}, labels_{labels} {}

  bool are_unordered(const Stamp& old, const Stamp& now) override {
    return !order_.orders(old, now);
  }
  bool is_harmless(const Stamp& old, const Stamp& now) override;
  void race(const Stamp& old, const Stamp& now) override;

 private:
  void report(Check check, const char* summary, const Stamp& old, const Stamp& now);

  const Context& launch_;
  const BlockOrder& order_;
  const Site& site_;
  const Access& access_;
  std::span<const Label> labels_;
};

}  // namespace cujit::sim::check
