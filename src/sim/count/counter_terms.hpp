#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sim/count/source_files.hpp"
#include "sim/count/tallies.hpp"
#include "sim/exec/program.hpp"

namespace cujit::sim::count {

/// What the probes that a kernel can reach add to its counters, line by line.
class CounterTerms {
 public:
  /// `functions` are all that the kernel may run.
  CounterTerms(const Program& program, std::string_view kernel,
               std::span<const std::uint32_t> functions, const SourceFiles& files);

  /// Adds a launch's counts.
  void record(std::span<const std::uint64_t> slots) const;

  struct Term {
    std::uint32_t slot = 0;
    std::uint32_t factor = 1;
    Tally* tally = nullptr;
  };

 private:
  Tally* launches_;
  std::vector<Term> terms_;
};

}  // namespace cujit::sim::count
